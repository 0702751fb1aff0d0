/** {@link dev.varve.runtime.Engine} runs jobs. It is the only public class here: every subpackage is internal. */
package dev.varve.runtime;
