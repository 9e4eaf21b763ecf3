// A Mocha root hook that leaves only the tests whose title has TEST_NAME in it. A suite that stops at its first failure is
// one story, so there the steps before such a test run too.
const { TEST_NAME = "" } = process.env;

const isNamed = (test: Mocha.Test) => test.fullTitle().includes(TEST_NAME);

function keepNamed(suite: Mocha.Suite) {
  suite.suites.forEach(keepNamed);
  const last = suite.suites.some((inner) => inner.total() > 0) ? Infinity : suite.tests.findLastIndex(isNamed);
  suite.tests = suite.tests.filter((test, index) => isNamed(test) || (suite.bail() && index < last));
}

export const mochaHooks = {
  beforeAll(this: Mocha.Context) {
    keepNamed(this.test!.parent!);
  },
};
