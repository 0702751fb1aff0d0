/** Internal: code that runs inside Spark's tasks, on its internal rows. */
package dev.varve.runtime.kernel;
