// Starts a browser that is to reach nothing but local files.
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import puppeteer from "puppeteer-core";

/** @param {string[]} names */
function onPath(names) {
  for (const path of names.flatMap((name) =>
    (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)),
  )) {
    try {
      accessSync(path, constants.X_OK);
      return path;
    } catch {}
  }
  throw new Error(`${names[0]} is not on PATH.`);
}

const env = { ...process.env, DBUS_SESSION_BUS_ADDRESS: "disabled:", DBUS_SYSTEM_BUS_ADDRESS: "disabled:" };
const patience = { timeout: 300_000, protocolTimeout: 300_000, env };

export const browsers = {
  chromium: () =>
    puppeteer.launch({
      ...patience,
      executablePath: onPath(["chromium"]),
      pipe: true,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ],
    }),
  firefox: () =>
    puppeteer.launch({
      ...patience,
      browser: "firefox",
      executablePath: onPath(["firefox-esr", "firefox"]),
      extraPrefsFirefox: { "network.dns.disabled": true, "network.proxy.type": 0 },
    }),
};
