/** Failures, each with a stable code that decides the exit code of the command line. */
package dev.varve.api.error;
