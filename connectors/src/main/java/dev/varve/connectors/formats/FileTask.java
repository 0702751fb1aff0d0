package dev.varve.connectors.formats;

import dev.varve.api.Format;
import dev.varve.connectors.storage.StoredFile;
import java.io.Serializable;

/** A file for an executor to read, and the number to tag its rows with. */
record FileTask(StoredFile file, Format format, int tag) implements Serializable {}
