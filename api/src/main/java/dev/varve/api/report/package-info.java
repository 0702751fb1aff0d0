/** What the engine tells its caller. Varve implements these interfaces, and may add methods to them. */
package dev.varve.api.report;
