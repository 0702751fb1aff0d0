/** Internal: what the DSL's values hold, and the vocabulary that Varve's modules share. It may change in any release. */
package dev.varve.api.spi;
