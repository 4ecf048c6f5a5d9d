import type { Readable } from 'node:stream'
import type { JsonObject } from '../../plugins/sdk/index.ts'
import type { Blueprint, Problem } from '../dsl/index.ts'

/** `any`, or a list of host names (`*.example.com` too), addresses, CIDRs and the word `public`. Default: `['public']`. */
export type Allow = 'any' | readonly string[]
/** From an import string to the absolute path of a file. */
export type ImportMap = Record<string, string>

export interface ReadOptions {
  importMap?: ImportMap
  allow?: Allow
  signal?: AbortSignal
  /** The text of a plugin's definition, for `plugin:NAME?version=…`; undefined when there is no such plugin. */
  plugin?: (name: string, version: string | undefined) => Promise<string | undefined>
  /** Where a stored blueprint is unpacked, for `blueprint:ID`; undefined when there is no such blueprint. */
  blueprint?: (id: string) => Promise<{ rootDir: string; mainFile: string; imports?: StoredImport[] } | undefined>
}

export interface StoredImport {
  import: string
  digest: string
  text: string
}

export interface ReadPackage {
  blueprint: Blueprint
  warnings: Problem[]
  mainFile: string
  /** Every import from outside the package. */
  imports: StoredImport[]
}

export declare class PackageError extends Error {}
export declare function unpack(archiveFile: string, intoDir: string): Promise<string>
export declare function packFolder(dir: string): Readable
export declare function download(
  url: string,
  toFile: string,
  options?: { allow?: Allow; signal?: AbortSignal },
): Promise<void>
export declare function readPackage(
  rootDir: string,
  mainFile: string | undefined,
  options?: ReadOptions,
): Promise<ReadPackage>
export declare function readImportMap(file: string): Promise<ImportMap>
export declare function readInputs(args: string[]): Promise<JsonObject>
