/** Internal: task code that merges partial states in primitive hash tables, within a budget of memory. */
package dev.varve.runtime.kernel;
