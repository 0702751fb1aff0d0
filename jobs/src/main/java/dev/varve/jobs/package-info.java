/** {@link dev.varve.jobs.Cli} is the command line. It is the only public class here: every subpackage is internal. */
package dev.varve.jobs;
