#!/bin/sh
# The marketplace plugin's bin/tao. A marketplace gives every system the same files, so this starts the binary that fits.
system=$(uname -sm)
case $system in
    "Darwin arm64") binary=../libexec/tao-darwin-arm64 ;;
    "Darwin x86_64") binary=../libexec/tao-darwin-x64 ;;
    "Linux aarch64") binary=../libexec/tao-linux-arm64 ;;
    "Linux x86_64") binary=../libexec/tao-linux-x64 ;;
    MINGW* | MSYS* | CYGWIN*) binary=tao.exe ;;
    *)
        echo "error: this plugin has no tao for $system. Build it from source." >&2
        echo "错误：这个插件没有适用于 $system 的 tao，请从源码构建。" >&2
        # Not 2, with which a hook would refuse every tool call.
        exit 1
        ;;
esac
exec "${0%/*}/$binary" "$@"
