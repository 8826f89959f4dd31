#!/usr/bin/env node
// The npm package's `tao` command, which starts this platform's binary.
// Hooks do not come this way: `tao install` gives the plugin a copy of the binary itself.
"use strict";

const { spawn } = require("node:child_process");
const { name } = require("./package.json");

const isWindows = process.platform === "win32";
const platform = `${process.platform}-${process.arch}`;

function fail(english, chinese) {
  console.error(`error: ${english}\n错误：${chinese}`);
  process.exit(1);
}

function findBinary() {
  try {
    return require.resolve(`${name}-${platform}/tao-${platform}${isWindows ? ".exe" : ""}`);
  } catch {
    const reinstall = `npm install --global --include=optional ${name}`;
    return fail(
      `tao's binary for ${platform} is not installed. Run \`${reinstall}\`. If that brings none, build tao from source.`,
      `没有安装适用于 ${platform} 的 tao。请运行 \`${reinstall}\`；如果仍然没有，请从源码构建。`,
    );
  }
}

const tao = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
tao.on("error", (error) => fail(`tao does not start: ${error.message}`, `tao 无法启动：${error.message}`));

// Whoever stops this process means to stop tao.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => tao.kill(signal));
}

tao.on("exit", (code, signal) => {
  process.exitCode = code ?? 1;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
