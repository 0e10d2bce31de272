// Put into each page by the proxy. It also runs as the page's worker, which holds the socket: a policy in a meta
// tag takes effect after this script, and would keep the page itself from ever connecting again.
(() => {
  "use strict";

  /** A WebSocket, because a held HTTP request for each tab would use up the browser's six connections. */
  const listen = (onMessage) => {
    const socket = new WebSocket(location.origin.replace("http", "ws") + "/__reloader/events");
    socket.onmessage = onMessage;
    socket.onclose = () => setTimeout(listen, 500, onMessage);
  };

  if (typeof document === "undefined") {
    listen(({ data }) => postMessage(data));
    return;
  }
  if (window.__reloader) return;
  window.__reloader = true;
  const script = document.currentScript;
  const given = { ...script.dataset };
  script.remove();

  // What is kept for the next page in this tab. A sandboxed frame has no storage.
  const recall = (key) => {
    try {
      return JSON.parse(sessionStorage.getItem(`reloader ${key} ${location.href}`));
    } catch {
      return null;
    }
  };
  const keep = (key, value) => {
    try {
      if (value === null) sessionStorage.removeItem(`reloader ${key} ${location.href}`);
      else sessionStorage.setItem(`reloader ${key} ${location.href}`, JSON.stringify(value));
    } catch {
      // Then the scroll position is lost.
    }
  };

  // Loading the page again.

  const LEAVING_GRACE = 1500;
  const LONGEST_WAIT_FOR_WRITES = 3000;
  let traffic = "idle";
  let leftAt = -Infinity;
  let staleSince = null;
  let isReloading = false;
  let timer;

  // A navigation can come to nothing, as a download does, and then no event says so. So it is taken to last for as
  // long as the proxy has a page to load, and a moment longer.
  let isNavigating = false;
  const isLeaving = () => isNavigating || performance.now() - leftAt < LEAVING_GRACE;
  const noteLeaving = () => {
    leftAt = performance.now();
    isNavigating = traffic !== "idle";
  };
  addEventListener("beforeunload", noteLeaving);

  const showNotice = () => {
    const notice = document.createElement("div");
    notice.id = "reloader-notice";
    notice.setAttribute("role", "status");
    notice.textContent = "The code has changed. This page came from a form, so it was not reloaded.";
    notice.style.cssText =
      "all:initial;position:fixed;z-index:2147483647;right:1em;bottom:1em;max-width:24em;padding:.6em 1em;" +
      "border-radius:.4em;background:#222;color:#fff;font:14px system-ui;box-shadow:0 0 0 1px #fff8;cursor:pointer";
    notice.onclick = () => notice.remove();
    document.getElementById(notice.id)?.remove();
    (document.body ?? document.documentElement).append(notice);
  };

  const reload = () => {
    clearTimeout(timer);
    if (given.method !== "GET") return showNotice();
    const now = performance.now();
    staleSince ??= now;
    // A reload would cancel a navigation or a write that is under way.
    if (isLeaving() || (traffic === "writing" && now - staleSince < LONGEST_WAIT_FOR_WRITES)) {
      timer = setTimeout(reload, 100);
    } else if (!isReloading) {
      isReloading = true;
      if (!given.error) keep("scroll", [scrollX, scrollY]);
      location.reload();
      setTimeout(() => (isReloading = false), LEAVING_GRACE); // The page may have asked the user to stay.
    }
  };

  if (given.error) {
    history.scrollRestoration = "manual";
    keep("failed", (recall("failed") ?? 0) + 1);
    // No restart need follow such an error, so no message may ever come.
    if (given.error === "transient" && given.method === "GET") {
      setTimeout(reload, Math.min(500 * 2 ** recall("failed"), 10000));
    }
  } else {
    // The browser restores the position by itself, but not by way of a short error page.
    const position = recall("scroll");
    if (recall("failed")) {
      addEventListener("load", () => {
        if (position) scrollTo({ left: position[0], top: position[1], behavior: "instant" });
        setTimeout(() => (history.scrollRestoration = "auto"));
      });
    }
    keep("failed", null);
    keep("scroll", null);
  }

  // Swapping stylesheets and images.

  const isOurs = (url) => url.origin === location.origin && url.protocol !== "blob:";
  const nameOf = (url) => decodeURIComponent(url.pathname.split("/").pop());

  const isLoaded = ({ styleSheet }) =>
    styleSheet &&
    (!isOurs(new URL(styleSheet.href)) ||
      [...styleSheet.cssRules].every((rule) => !(rule instanceof CSSImportRule) || isLoaded(rule)));

  /** Chromium may not notice that an import which a script has added is loaded, until the top sheet changes. */
  const reapply = (sheet) => {
    if (sheet.parentStyleSheet) return reapply(sheet.parentStyleSheet);
    sheet.deleteRule(sheet.insertRule("reloader {}", sheet.cssRules.length));
  };

  const swapAssets = (version, names) => {
    const freshen = (text, base, always) => {
      const url = new URL(text, base);
      if (!isOurs(url) || !(always || names.includes(nameOf(url)))) return text;
      url.searchParams.set("reloader", version);
      return url.href;
    };
    const freshenStyle = (style, base) => {
      for (const property of [...style]) {
        const value = style.getPropertyValue(property);
        const fresh = value.replace(/url\("([^"]*)"\)/g, (_, url) => `url("${freshen(url, base)}")`);
        if (fresh !== value) style.setProperty(property, fresh, style.getPropertyPriority(property));
      }
    };
    const freshenImport = (owner, at, base) => {
      const rule = owner.cssRules[at];
      const fresh = freshen(rule.href, base, true);
      if (fresh === rule.href) return;
      owner.insertRule(rule.cssText.replace(/url\("[^"]*"\)/, () => `url("${fresh}")`), at);
      owner.deleteRule(at + 1);
      const added = owner.cssRules[at];
      const whenLoaded = (tries) => {
        if (!isLoaded(added)) return tries > 0 && setTimeout(whenLoaded, 50, tries - 1);
        reapply(owner);
        freshenRules(added.styleSheet, fresh);
      };
      whenLoaded(100);
    };
    const freshenRules = (owner, base) => {
      [...owner.cssRules].forEach((rule, at) => {
        if (rule instanceof CSSImportRule) return freshenImport(owner, at, base);
        if (rule.style) freshenStyle(rule.style, base);
        if (rule.cssRules) freshenRules(rule, base);
      });
    };

    for (const old of document.querySelectorAll('link[rel~="stylesheet"][href]:not([data-replaced])')) {
      if (!isOurs(new URL(old.href))) continue;
      const link = old.cloneNode();
      link.href = freshen(old.href, document.baseURI, true);
      link.removeAttribute("integrity");
      link.onload = () => {
        old.remove();
        if (link.sheet) freshenRules(link.sheet, link.href);
      };
      link.onerror = reload;
      old.dataset.replaced = "";
      old.after(link);
    }
    for (const { sheet } of document.querySelectorAll("style")) {
      if (sheet) freshenRules(sheet, document.baseURI);
    }
    for (const { style } of document.querySelectorAll('[style*="url("]')) freshenStyle(style, document.baseURI);
    for (const element of document.querySelectorAll('img, picture source, video, link[rel~="icon"], image, use')) {
      for (const name of ["src", "srcset", "poster", "href"]) {
        const value = element.getAttribute(name);
        if (!value || value.startsWith("data:")) continue;
        const fresh = value.replace(name === "srcset" ? /[^\s,]+/g : /.+/, (url) => freshen(url, document.baseURI));
        if (fresh !== value) element.setAttribute(name, fresh);
      }
    }
  };

  /** A file that the page has not fetched by its name may have been put into it, or bundled under another. */
  const canSwap = (names, isByRule) => {
    const fetched = performance.getEntriesByType("resource").map(({ name }) => nameOf(new URL(name)));
    const hasLinks = [...document.styleSheets].some(({ href }) => href && isOurs(new URL(href)));
    const isCompiled = (name) => /\.(scss|sass|less|styl)$/.test(name) || (isByRule && name.endsWith(".css"));
    return names.every((name) => fetched.includes(name) || (hasLinks && isCompiled(name)));
  };

  let [page, assets] = given.version.split(" ");
  const onMessage = ({ data }) => {
    const [newPage, newAssets, newTraffic, cause, ...encoded] = data.split(" ");
    const missed = newAssets - assets;
    const isNewPage = newPage !== page;
    [page, assets, traffic] = [newPage, newAssets, newTraffic];
    if (isLeaving()) noteLeaving();
    if (!isNewPage && missed === 0) return;
    try {
      const names = encoded.map(decodeURIComponent);
      if (!isNewPage && missed === 1 && canSwap(names, cause === "rule")) return swapAssets(`${page}.${assets}`, names);
    } catch {
      // An address that cannot be parsed, or a sheet that cannot be read: a reload is never wrong.
    }
    reload();
  };

  try {
    const worker = new Worker(script.src);
    worker.onmessage = onMessage;
    worker.onerror = () => listen(onMessage);
  } catch {
    listen(onMessage); // Trusted Types, for one, forbid it.
  }
})();
