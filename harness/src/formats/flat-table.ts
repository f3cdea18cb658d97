// Tables of FlatBuffers, read from a file in pages. Its own library needs all of a buffer at once,
// and a TFLite model is one buffer, weights and all.

import type { ModelFile } from "../adapter-api.ts";
import { JobFailure, Kind } from "../base/failure.ts";

const PAGE_BYTES = 2 ** 16;

export class PagedFile {
  readonly #file: ModelFile;
  readonly #pages = new Map<number, Promise<Uint8Array>>();

  constructor(file: ModelFile) {
    this.#file = file;
  }

  async bytes(offset: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    const { name, size } = this.#file;
    if (offset < 0 || length < 0 || offset + length > size) {
      throw new JobFailure(Kind.MODEL_REFUSED, `${name} is cut short or damaged`);
    }
    const bytes = new Uint8Array(length);
    for (let done = 0; done < length; ) {
      const within = (offset + done) % PAGE_BYTES;
      const page = await this.#page(offset + done - within);
      const part = page.subarray(within, within + length - done);
      bytes.set(part, done);
      done += part.length;
    }
    return bytes;
  }

  async view(offset: number, length: number): Promise<DataView> {
    return new DataView((await this.bytes(offset, length)).buffer);
  }

  async int32(offset: number): Promise<number> {
    return (await this.view(offset, 4)).getInt32(0, true);
  }

  #page(start: number): Promise<Uint8Array> {
    const read = async () => {
      const page = new Uint8Array(Math.min(PAGE_BYTES, this.#file.size - start));
      await this.#file.read(start, page.length, (chunk, at) => page.set(chunk, at));
      return page;
    };
    const page = this.#pages.get(start) ?? read();
    this.#pages.set(start, page);
    return page;
  }
}

/** A field goes by its place in the schema. One that is left out reads as zero or empty. */
export class FlatTable {
  readonly #file: PagedFile;
  readonly #start: number;

  private constructor(file: PagedFile, start: number) {
    this.#file = file;
    this.#start = start;
  }

  /** The table that the offset at `pointer` leads to. A buffer starts with one, for its root. */
  static async at(file: PagedFile, pointer: number): Promise<FlatTable> {
    return new FlatTable(file, pointer + (await file.int32(pointer)));
  }

  /** Where the field lies in the file. */
  async placeOf(field: number): Promise<number | undefined> {
    const fields = this.#start - (await this.#file.int32(this.#start));
    const entry = async (at: number) => (await this.#file.view(fields + at, 2)).getUint16(0, true);
    const at = 4 + 2 * field;
    const offset = at < (await entry(0)) ? await entry(at) : 0;
    return offset === 0 ? undefined : this.#start + offset;
  }

  async unsigned(field: number, bytes: number): Promise<number> {
    const place = await this.placeOf(field);
    if (place === undefined) return 0;
    return (await this.#file.bytes(place, bytes)).reduceRight((sum, byte) => 256 * sum + byte, 0);
  }

  async table(field: number): Promise<FlatTable | undefined> {
    const place = await this.placeOf(field);
    return place === undefined ? undefined : FlatTable.at(this.#file, place);
  }

  async text(field: number): Promise<string> {
    const { start, length } = await this.#vector(field);
    return new TextDecoder().decode(await this.#file.bytes(start, length));
  }

  async integers(field: number): Promise<number[]> {
    const { start, length } = await this.#vector(field);
    return [...new Int32Array((await this.#file.bytes(start, 4 * length)).buffer)];
  }

  async tableAt(field: number, index: number): Promise<FlatTable | undefined> {
    const { start, length } = await this.#vector(field);
    return index < length ? FlatTable.at(this.#file, start + 4 * index) : undefined;
  }

  async *tables(field: number): AsyncGenerator<FlatTable> {
    const { start, length } = await this.#vector(field);
    for (let index = 0; index < length; index++) yield FlatTable.at(this.#file, start + 4 * index);
  }

  async #vector(field: number): Promise<{ start: number; length: number }> {
    const place = await this.placeOf(field);
    if (place === undefined) return { start: 0, length: 0 };
    const vector = place + (await this.#file.int32(place));
    return { start: vector + 4, length: await this.#file.int32(vector) };
  }
}
