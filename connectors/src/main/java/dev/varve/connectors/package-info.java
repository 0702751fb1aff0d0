/** Internal: storage, Delta tables, shard listing and file formats. It knows no recipes and no algebra. */
package dev.varve.connectors;
