import 'reflect-metadata';
import { getMetadataStorage, validateSync } from 'class-validator';
import { invalidField, invalidFields, type FieldViolation } from '../errors';
import { isObject } from '../json-text';

type Dto<T> = new () => T;
type Tidier = (value: unknown) => unknown;

interface Field {
  name: string;
  /** ProtoJSON readers accept a field under its proto name too. */
  protoName: string;
  tidy: Tidier;
}

const MAX_UNKNOWN_KEYS_NAMED = 10;
const TIDIER = Symbol('tidier');
const fieldsByDto = new WeakMap<object, Field[]>();

/** Rewrites a field's value before it is validated. Undefined stands for an absent field. */
export function Tidy(tidier: Tidier): PropertyDecorator {
  return (prototype, name) => Reflect.defineMetadata(TIDIER, tidier, prototype, name);
}

function fieldsOf(dto: Dto<object>): Field[] {
  const known = fieldsByDto.get(dto);
  if (known) return known;
  const rules = getMetadataStorage().getTargetValidationMetadatas(dto, '', false, false);
  const fields = [...new Set(rules.map((rule) => rule.propertyName))].map((name) => ({
    name,
    protoName: name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    tidy:
      (Reflect.getMetadata(TIDIER, dto.prototype as object, name) as Tidier | undefined) ??
      ((value: unknown) => value ?? undefined),
  }));
  fieldsByDto.set(dto, fields);
  return fields;
}

export function pathTo(path: string, name: string): string {
  return path ? `${path}.${name}` : name;
}

function unknownKeys(raw: object, fields: Field[], path: string): FieldViolation[] {
  const description = `is not known; the keys are ${fields.map(({ name }) => name).join(', ')}`;
  return Object.keys(raw)
    .filter((key) => !fields.some(({ name, protoName }) => key === name || key === protoName))
    .slice(0, MAX_UNKNOWN_KEYS_NAMED)
    .map((key) => ({ field: pathTo(path, key.slice(0, 100)), description }));
}

/**
 * Validates one JSON object against a class-validator DTO, or throws -32602 naming each bad field.
 * Only declared fields are taken, and none is copied, so callers' own JSON passes through untouched.
 */
export function readParams<T extends object>(
  dto: Dto<T>,
  value: unknown,
  path = '',
  { strict = false } = {},
): T {
  const raw = value === undefined ? {} : value;
  if (!isObject(raw)) throw invalidField(path || 'params', 'must be an object');
  const fields = fieldsOf(dto);
  const params = new dto();
  for (const { name, protoName, tidy } of fields) {
    const given = tidy(raw[name] === undefined ? raw[protoName] : raw[name]);
    if (given !== undefined) Reflect.set(params, name, given);
  }
  const violations = validateSync(params, { stopAtFirstError: true }).map((error) => ({
    field: pathTo(path, error.property),
    description: Object.values(error.constraints ?? {}).join(', '),
  }));
  if (strict) violations.push(...unknownKeys(raw, fields, path));
  if (violations.length > 0) throw invalidFields(violations);
  return params;
}
