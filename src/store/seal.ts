import { createCipheriv, createDecipheriv, randomBytes, randomUUID, scryptSync } from 'node:crypto';
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type * as Pg from 'pg';
import { UnavailableError } from '../domain/errors';
import type { Logger } from '../domain/ports/logger';
import type { Database } from './database';

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

export interface SealOptions {
  /** `SPARC_PUSH_KEYS`. The first encrypts, and all decrypt. */
  webhookKeys?: string[];
  url?: string;
  file: string;
  logger: Logger;
}

/** Encrypts a caller's text under a secret that a copy of the database does not hold. */
export class Seal {
  private readonly keys = new Map<string, Buffer>();
  private ownSecret?: string;

  private constructor(
    private readonly salt: string,
    private readonly options: SealOptions,
  ) {}

  static async of(database: Database, options: SealOptions): Promise<Seal> {
    const { salt } = await database.read((db) =>
      db.selectFrom('webhook_salt').select('salt').executeTakeFirstOrThrow(),
    );
    return new Seal(salt, options);
  }

  encrypt(caller: string, text: string): string {
    const iv = randomBytes(IV_BYTES);
    const secret = this.options.webhookKeys?.[0] ?? (this.ownSecret ??= this.makeOwnSecret());
    const cipher = createCipheriv(CIPHER, this.keyOf(secret), iv).setAAD(Buffer.from(caller));
    const content = Buffer.concat([cipher.update(text), cipher.final()]);
    return Buffer.concat([iv, cipher.getAuthTag(), content]).toString('base64');
  }

  /** `isCurrent` is false for text that was sealed under an earlier secret. */
  tryToDecrypt(caller: string, sealed: string): { text: string; isCurrent: boolean } | undefined {
    const bytes = Buffer.from(sealed, 'base64');
    const secrets = [
      ...(this.options.webhookKeys ?? []),
      this.ownSecret ?? this.findOwnSecret(),
      '',
    ];
    for (const secret of new Set(secrets)) {
      const decipher = createDecipheriv(CIPHER, this.keyOf(secret), bytes.subarray(0, IV_BYTES));
      decipher
        .setAAD(Buffer.from(caller))
        .setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
      const content = decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES));
      try {
        const text = Buffer.concat([content, decipher.final()]).toString();
        return { text, isCurrent: secret === secrets[0] };
      } catch {
        // Sealed under another secret.
      }
    }
    return undefined;
  }

  /** A missing secret is an outage: the webhook keeps its place until the operator supplies it. */
  decrypt(caller: string, sealed: string): string {
    const opened = this.tryToDecrypt(caller, sealed);
    if (opened) return opened.text;
    throw new UnavailableError('database', `A stored webhook cannot be decrypted. ${this.cure}`);
  }

  get cure(): string {
    const usual = this.options.url
      ? "the database's password at that time"
      : 'the text of the .key file beside the database';
    return `Add the secret that it was stored under to SPARC_PUSH_KEYS: an earlier key, or ${usual}.`;
  }

  /** Slow on purpose, since a secret may be a password. So each is derived once, when first needed. */
  private keyOf(secret: string): Buffer {
    const key = this.keys.get(secret) ?? scryptSync(secret, this.salt, 32);
    this.keys.set(secret, key);
    return key;
  }

  /** What every process of a deployment has with no setting, and a dump of its database has not. */
  private findOwnSecret(): string {
    const { url, file } = this.options;
    if (url) return passwordOf(url);
    return existsSync(`${file}.key`) ? readFileSync(`${file}.key`, 'utf8').trim() : '';
  }

  private makeOwnSecret(): string {
    const { url, file, logger } = this.options;
    if (!url && file !== ':memory:' && !existsSync(`${file}.key`)) createKeyFile(`${file}.key`);
    const secret = this.findOwnSecret();
    if (url && !secret) {
      logger.warn(
        'PostgreSQL is used with no password, so a whole copy of the database can decrypt its webhooks. Set SPARC_PUSH_KEYS.',
      );
    }
    return secret;
  }
}

/** As the driver finds it: in the URL, its query or `PGPASSWORD`. Nothing is connected. */
function passwordOf(url: string): string {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { Client } = require('pg') as typeof Pg;
  return new Client({ connectionString: url }).password ?? '';
}

/** Linked into place whole, so that processes which start together agree on one key. */
function createKeyFile(file: string): void {
  const draft = `${file}.${randomUUID()}`;
  writeFileSync(draft, `${randomBytes(32).toString('base64url')}\n`, { mode: 0o600, flush: true });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(draft);
  }
}
