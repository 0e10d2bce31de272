#include "watcher/fs/mounts.hpp"

#include <sys/vfs.h>

#include <cstdint>

namespace reloader {

FileSystem file_system_of(int fd) {
  using Kind = FileSystem::Kind;
  struct statfs status {};
  ::fstatfs(fd, &status);
  switch (static_cast<std::uint32_t>(status.f_type)) {
    case 0x65735546: return {Kind::foreign, "FUSE"};  // virtiofs and sshfs too.
    case 0x6969: return {Kind::foreign, "NFS"};
    case 0x01021997: return {Kind::foreign, "9p"};  // WSL 2's Windows drives too.
    case 0x517B:
    case 0xFF534D42:
    case 0xFE534D42: return {Kind::foreign, "CIFS"};
    case 0x6A656A63: return {Kind::foreign, "a Docker Desktop mount"};
    case 0x53464846: return {Kind::foreign, "a WSL mount"};
    case 0x786F4256: return {Kind::foreign, "a VirtualBox share"};
    case 0x7C7C6673: return {Kind::foreign, "a Parallels share"};
    case 0x00C36400: return {Kind::foreign, "Ceph"};
    case 0x5346414F:
    case 0x6B414653: return {Kind::foreign, "AFS"};
    case 0x0BD00BD0: return {Kind::foreign, "Lustre"};
    case 0x01021994: return {Kind::local, "tmpfs", false};
    case 0x2FC12FC1: return {Kind::local, "ZFS", false};  // It keeps its own cache.
    case 0x9FA0: return {Kind::pseudo, "proc"};
    case 0x62656572: return {Kind::pseudo, "sysfs"};
    default: return {};
  }
}

}  // namespace reloader
