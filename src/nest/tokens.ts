export const OPTIONS = Symbol('SparcModuleOptions');
export const SERVICES = Symbol('SparcServices');
export const AGENT = Symbol('SparcAgent');
export const PATH = Symbol('SparcPath');
