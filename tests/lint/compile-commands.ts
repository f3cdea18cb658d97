// Turns what the build compiles with into commands that clang's tools understand.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** An entry of a compilation database. */
export interface CompileCommand {
  directory: string;
  file: string;
  arguments: string[];
}

export interface Compilation {
  /** What the compiler is given: the file itself, or its folder's unity file. */
  unit: string;
  flags: string[];
}

export interface Folders {
  root: string;
  build: string;
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** CMake keeps the symbolic links in the path that it was given, and Node does not. */
export function realPath(...parts: string[]): string {
  const path = resolve(...parts);
  return existsSync(path) ? realpathSync(path) : path;
}

/** Splits a command as CMake quotes it: with double quotes and backslashes. */
function splitCommand(command: string): string[] {
  const words = command.match(/(?:\\.|"(?:\\.|[^"\\])*"|[^\s"\\])+/g) ?? [];
  return words.map((word) => word.replace(/\\(.)|"/g, "$1"));
}

/** What em++ adds when it calls clang. */
function emscriptenFlags(compiler: string): string[] {
  const sysroot = join(dirname(compiler), "cache", "sysroot");
  return [
    "--target=wasm32-unknown-emscripten",
    `--sysroot=${sysroot}`,
    `-isystem${sysroot}/include/compat`,
    "-DEMSCRIPTEN",
  ];
}

const hostFlagsByCompiler = new Map<string, string[]>();

/** Points clang at the target and the standard library of the GCC that builds the code. */
function hostFlags(compiler: string): string[] {
  let flags = hostFlagsByCompiler.get(compiler);
  if (!flags) {
    const ask = (option: string) => execFileSync(compiler, [option], { encoding: "utf8" }).trim();
    flags = [
      `--target=${ask("-dumpmachine")}`,
      `--gcc-install-dir=${dirname(ask("-print-libgcc-file-name"))}`,
    ];
    hostFlagsByCompiler.set(compiler, flags);
  }
  return flags;
}

/** Makes generated and third-party headers system headers, which get no findings. */
function markForeignHeaders(flag: string, folders: Folders): string {
  if (!flag.startsWith("-I")) return flag;
  const folder = realPath(flag.slice(2));
  const ours = isInside(folder, folders.root) && !isInside(folder, folders.build);
  return ours ? `-I${folder}` : `-isystem${folder}`;
}

/** Whether a flag belongs to `-include` of a precompiled header, which would hide missing includes. */
function isPrecompiled(flag: string, next = ""): boolean {
  return (flag === "-include" ? next : flag).endsWith("/cmake_pch.hxx");
}

export function isUnityFile(file: string): boolean {
  return basename(file) === "unity.cc";
}

/** The files of a folder's unity build, or else the file itself. */
function sourcesIn(file: string, folders: Folders): string[] {
  if (!isUnityFile(file)) return [file];
  const includes = readFileSync(file, "utf8").matchAll(/^#include "(.*)"$/gm);
  return [...includes].map(([, source = ""]) => realPath(folders.root, source));
}

/** How the build compiles each source file, by absolute path. */
export function readBuild(folders: Folders): Map<string, Compilation> {
  const database = join(folders.build, "compile_commands.json");
  const compilations = new Map<string, Compilation>();
  if (!existsSync(database)) return compilations;
  for (const entry of JSON.parse(readFileSync(database, "utf8"))) {
    // The C files are ggml's, and asking emcc about itself would need a Python on PATH.
    if (!entry.file.endsWith(".cc")) continue;
    const [compiler = "c++", ...words] = splitCommand(entry.command);
    // CMake ends every command with `-o OBJECT -c SOURCE`. Warnings are the compiler's job.
    const flags = words
      .slice(0, words.lastIndexOf("-o"))
      .filter(
        (flag, at, all) => !/^(-Werror|--param)/.test(flag) && !isPrecompiled(flag, all[at + 1]),
      )
      .map((flag) => markForeignHeaders(flag, folders));
    const platformFlags = basename(compiler) === "em++" ? emscriptenFlags : hostFlags;
    const unit = realPath(entry.directory, entry.file);
    for (const source of sourcesIn(unit, folders)) {
      compilations.set(source, { unit, flags: [...platformFlags(compiler), ...flags] });
    }
  }
  return compilations;
}

/** A header is parsed with the flags of the nearest source file. */
export function compilationOfHeader(
  header: string,
  compilations: Map<string, Compilation>,
): Compilation | undefined {
  const sources = [...compilations.keys()].sort();
  for (let folder = dirname(header); folder !== "/"; folder = dirname(folder)) {
    const source = sources.find((file) => isInside(file, folder));
    const nearest = source && compilations.get(source);
    if (nearest) return { unit: header, flags: nearest.flags };
  }
  return undefined;
}

export function clangCommand(clang: string, file: string, flags: string[]): CompileCommand {
  const language = file.endsWith(".h") ? "c++-header" : "c++";
  return {
    directory: dirname(file),
    file,
    arguments: [
      clang,
      "--driver-mode=g++",
      // clang-tidy defines this, so the search for included files must too.
      "-D__clang_analyzer__",
      ...flags,
      `-x${language}`,
      "-c",
      file,
    ],
  };
}
