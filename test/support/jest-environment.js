const vm = require('node:vm');
const { TestEnvironment } = require('jest-environment-node');

const { createContext, constants } = vm;

/**
 * Jest's Node environment, on an ordinary global object. On Jest's own, each mention of `Object`,
 * `Map` or `Promise` goes through an interceptor and a proxy.
 */
module.exports = class extends TestEnvironment {
  constructor(...settings) {
    vm.createContext = () => createContext(constants.DONT_CONTEXTIFY);
    try {
      super(...settings);
    } finally {
      vm.createContext = createContext;
    }
  }
};
