export const OPTIONS = Symbol('SparcModuleOptions');
export const SERVICES = Symbol('SparcServices');
