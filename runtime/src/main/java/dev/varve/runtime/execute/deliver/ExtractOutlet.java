package dev.varve.runtime.execute.deliver;

import dev.varve.api.spi.Fingerprint;
import dev.varve.connectors.delta.DataFile;
import dev.varve.planner.delivery.ExtractLedger;
import dev.varve.runtime.execute.deliver.Outlet.Standing;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.Path;

/** A job's extract. One that failed, or whose files are gone or were changed, is made again by the next run. */
record ExtractOutlet(Extraction extraction, Target target) implements Outlet {
    @Override
    public String verb() {
        return "extract";
    }

    @Override
    public String address() {
        return extraction.destination().toString();
    }

    @Override
    public Standing standing(SinkCursor cursor) {
        // A cursor of an earlier release, or of a name without a date, vouches only for the files' names.
        String names = stamp(cursor);
        Optional<String> found = cursor.stamp();
        if (!found.equals(Optional.of(names)) && !found.equals(Optional.of(names + " " + stampOfFiles()))) {
            return Standing.BEHIND;
        }
        return extraction.owners().stream()
                .map(owner -> owner.standing(target))
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }

    @Override
    public void adopt(SinkCursor cursor) {
        extraction.owners().forEach(owner -> owner.claim(target));
    }

    @Override
    public List<String> check(Source table, SinkCursor cursor) {
        boolean recorded = cursor.stamp().isPresent();
        List<ExportOwner> owners = extraction.owners();
        owners.forEach(owner -> owner.check(target, recorded));
        extraction.check(table, recorded || owners.get(0).isReplaceableBy(target));
        return List.of();
    }

    @Override
    public void deliver(Source table, SinkCursor cursor, Outcome outcome) {
        ExtractLedger before = cursor.memory(ExtractLedger.class).orElse(ExtractLedger.NONE);
        // The stamp goes first: files that are handed over may have the names, but not the rows, that it vouches for.
        cursor.write("", before);
        adopt(cursor);
        if (extraction.isDatedByRowsAlone(table)) {
            ExtractLedger after = new DatedDelivery(extraction, target, table).deliver(before, cursor, outcome);

            cursor.write(stamp(cursor) + " " + stampOfFiles(), after);
        } else {
            cursor.write("");
            extraction.write(table, outcome);
            cursor.write(stamp(cursor));
        }
    }

    private String stampOfFiles() {
        return Fingerprint.of(extraction.destination().stampsByDay(target.storage()).values().stream());
    }

    private String stamp(SinkCursor cursor) {
        return target.run()
                .variables()
                .fingerprint(
                        extraction.extract(),
                        target.run().zone(),
                        DataFile.fingerprint(target.files()),
                        extraction.destination().existing(cursor.storage()).stream()
                                .map(Path::toString)
                                .toList());
    }
}
