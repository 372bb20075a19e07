import { ValidateBy } from 'class-validator';
import { isObject } from '../json-text';
import { Tidy } from './read-params';

const MAX_ID_LENGTH = 512;
const MAX_TTL_SECONDS = 100 * 365 * 86_400;
const INT32_MAX = 2 ** 31 - 1;

/** A class-validator rule whose message says what the field takes. */
export function Rule(
  expected: string,
  accepts: (value: unknown) => boolean,
  tidy?: (value: unknown) => unknown,
): PropertyDecorator {
  return (prototype, name) => {
    ValidateBy({
      name: 'rule',
      validator: {
        validate: accepts,
        defaultMessage: (found) =>
          `${found?.value === undefined ? 'is required and ' : ''}must be ${expected}`,
      },
    })(prototype, name);
    if (tidy) Tidy(tidy)(prototype, name);
  };
}

/** ProtoJSON writes an unset string as "". */
export const emptyAsAbsent = (value: unknown): unknown =>
  value === '' || value === null ? undefined : value;

const lowerCased = (value: unknown): unknown =>
  typeof value === 'string' ? emptyAsAbsent(value.trim().toLowerCase()) : (value ?? undefined);

/** Control characters and lone surrogates do not survive a database or a header unchanged. */
const isId = (value: unknown): boolean =>
  typeof value === 'string' &&
  value.length > 0 &&
  value.length <= MAX_ID_LENGTH &&
  !/[\p{Cc}\p{Cs}]/u.test(value);

const ID = `a string of 1 to ${MAX_ID_LENGTH} characters without control characters`;

export const IsId = (): PropertyDecorator => Rule(ID, isId, emptyAsAbsent);

/** An id in any letter case. */
export const IsName = (): PropertyDecorator => Rule(ID, isId, lowerCased);

export const IsIdList = (max: number): PropertyDecorator =>
  Rule(
    `a list of at most ${max} items, each ${ID}`,
    (value) => Array.isArray(value) && value.length <= max && value.every(isId),
  );

export const IsText = (max = Infinity): PropertyDecorator =>
  Rule(
    max === Infinity ? 'a string' : `a string of at most ${max} characters`,
    (value) => typeof value === 'string' && value.length <= max,
  );

export const IsJsonObject = (): PropertyDecorator => Rule('an object', isObject);

export const IsFlag = (): PropertyDecorator =>
  Rule(
    'true or false',
    (value) => typeof value === 'boolean',
    (value) => (value === 'true' || value === 'false' ? value === 'true' : emptyAsAbsent(value)),
  );

/** Query strings and ProtoJSON may hold a number as text. */
export const IsCount = (min: number, max = INT32_MAX): PropertyDecorator =>
  Rule(
    `a whole number from ${min} to ${max}`,
    (value) => typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max,
    (value) =>
      typeof value === 'string' && /^-?\d{1,15}$/.test(value)
        ? Number(value)
        : emptyAsAbsent(value),
  );

export const IsKeyword = (keywords: readonly string[]): PropertyDecorator =>
  Rule(
    `one of ${keywords.join(', ')}`,
    (value) => (keywords as readonly unknown[]).includes(value),
    lowerCased,
  );

export const IsKeywordList = (keywords: readonly string[]): PropertyDecorator =>
  Rule(
    `a list of ${keywords.join(', ')}`,
    (value) =>
      Array.isArray(value) &&
      value.every((item) => (keywords as readonly unknown[]).includes(item)),
    (value) => (Array.isArray(value) ? value.map(lowerCased) : (value ?? undefined)),
  );

export const IsTtl = (): PropertyDecorator =>
  Rule(
    `a number of seconds above 0 and up to ${MAX_TTL_SECONDS}, or null for ever`,
    (value) =>
      value === null || (typeof value === 'number' && value > 0 && value <= MAX_TTL_SECONDS),
    (value) => value,
  );
