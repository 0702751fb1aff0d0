package dev.varve.runtime.execute.deliver;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Words;
import dev.varve.connectors.publish.CellValues;
import dev.varve.connectors.publish.Slicing;
import dev.varve.planner.delivery.DayDelivery;
import dev.varve.planner.delivery.DeliveryMark;
import dev.varve.planner.delivery.SliceLedger;
import dev.varve.planner.owner.Mark;
import dev.varve.planner.owner.Ownership;
import dev.varve.runtime.execute.deliver.Outlet.Standing;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.sink.Changes;
import dev.varve.runtime.sink.MarkedReplica;
import dev.varve.runtime.sink.Replica;
import dev.varve.runtime.spark.SparkErrors;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Publishes by days to a replica that only stores a mark. */
final class MarkedPublication extends SlicedPublication {
    private final PublishOptions options;
    private final Callable<MarkedReplica> replica;
    private final String tableId;

    /** {@code replica} throws if the sink could not open it. */
    MarkedPublication(PublishOptions options, String address, Callable<MarkedReplica> replica) {
        super(options.target(), options.withoutSecrets(address), options.fingerprint());
        this.options = options;
        this.replica = replica;
        this.tableId = Fingerprint.of(Stream.of(target.publishedAs()));
    }

    private interface Call<T> {
        T on(MarkedReplica replica) throws Exception;
    }

    /** Whatever the sink's code throws fails this destination alone, and shows no secret. */
    private <T> T ask(Call<T> call) {
        try {
            return call.on(replica.call());
        } catch (Throwable thrown) {
            VarveException failure = SparkErrors.translate(thrown);
            ErrorCode code = failure.code().exitCode() == 2 ? ErrorCode.DESTINATION_REFUSED : failure.code();
            throw options.failure(code, address() + " failed: " + failure.problem(), failure.fix(), thrown);
        }
    }

    private Optional<DeliveryMark> readMark() {
        return ask(to -> to.readMark().flatMap(DeliveryMark::read));
    }

    private void writeMark(DeliveryMark mark) {
        ask(to -> {
            to.writeMark(mark.text());
            return true;
        });
        if (!readMark().equals(Optional.of(mark))) {
            throw ErrorCode.DESTINATION_REFUSED.failure(
                    address() + " did not keep its mark", "have the sink's readMark return what writeMark was given");
        }
    }

    @Override
    public boolean holdsRows() {
        return ask(Replica::holdsRows);
    }

    @Override
    Holding holding(SinkCursor cursor) {
        Optional<DeliveryMark> mark = readMark();
        if (mark.isEmpty() || !target.warehouse().answersTo(mark.get().warehouse())) {
            return Holding.NOTHING;
        }
        return new Holding(
                mark.get().delivery() + " " + holdsRows(),
                mark.get().warehouse().equals(target.warehouse().id()));
    }

    @Override
    void claim(SinkCursor cursor) {
        claimed();
    }

    /** The mark, unless there is none or the destination is being handed over. Rows without a mark are not Varve's. */
    private Optional<DeliveryMark> claimed() {
        Optional<DeliveryMark> mark = readMark();
        if (mark.isEmpty() && !holdsRows()) {
            return mark;
        }
        if (target.claim(address(), mark.map(found -> Mark.of(found.warehouse())), false) == Ownership.REFUSE) {
            return Optional.empty();
        }
        if (!mark.orElseThrow().table().equals(tableId) && !target.allowsLoss()) {
            throw ErrorCode.OTHER_OWNER.failure(
                    address() + " holds another table of this warehouse",
                    "publish somewhere else; or, to take it over, give --allow-loss " + target.name());
        }
        return mark;
    }

    @Override
    public void adopt(SinkCursor cursor) {
        claimed().ifPresent(found -> writeMark(markOf(found.delivery())));
    }

    private DeliveryMark markOf(String delivery) {
        return new DeliveryMark(target.warehouse().id(), tableId, delivery);
    }

    @Override
    public List<String> check(Source table, SinkCursor cursor) {
        return List.of();
    }

    @Override
    public void deliver(Source table, SinkCursor cursor, Outcome outcome) {
        StructType columns = table.visible(table.columns()).schema();
        Optional<StructField> time = Stream.of(columns.fields())
                .filter(field -> table.time().equals(Optional.of(field.name())))
                .findFirst();
        Slicing slicing = new Slicing(time, target.run().zone(), Slicing.Hash.MD5);
        SliceLedger before = ledger(cursor);
        String id = newMark();
        SliceLedger after = survey(
                table,
                slicing,
                " " + Fingerprint.of(Stream.of(columns.catalogString(), options.fingerprint())),
                before,
                id);
        Optional<DeliveryMark> found = claimed();
        DeliveryMark next = markOf(id);
        DayDelivery delivery = DayDelivery.decide(before, after, found, holdsRows(), next, sendsAll());
        cursor.write("", delivery.meanwhile());
        if (!delivery.sendsNothing()) {
            Changes changes = new Changes(
                    delivery.days()
                            .map(days -> read(table, slicing, after, days))
                            .orElseGet(() -> read(table, target.files())),
                    delivery.days()
                            .map(days -> days.stream().sorted().map(Days::date).toList()),
                    time.map(StructField::name),
                    target.run().zone());
            writeMark(next.begun());
            ask(to -> {
                to.write(changes);
                return true;
            });
            if (readMark().filter(mark -> !mark.equals(next.begun())).isPresent()) {
                throw changedMeanwhile();
            }
        }
        writeMark(next);
        cursor.write(stamp(id + " " + (after.rows() > 0)), after);
        report(outcome, delivery.days().map(after::rows).orElseGet(after::rows), "");
    }

    @Override
    public void verify(Source table, SinkCursor cursor, Outcome outcome) {
        if (readBack(table.visible(table.rows())).isPresent()) {
            super.verify(table, cursor, outcome);
        } else if (standing(cursor) == Standing.BEHIND) {
            throw differs("it lacks a delivery");
        } else {
            outcome.detail(address() + " bears the mark of the last delivery; its sink reads no rows back");
        }
    }

    private Optional<Dataset<Row>> readBack(Dataset<Row> rows) {
        return ask(to -> to.read(rows.sparkSession(), rows.schema()));
    }

    @Override
    Optional<String> difference(Dataset<Row> rows) {
        Dataset<Row> wanted = rows.select(CellValues.hash(rows.schema()));
        return ask(to -> {
            Dataset<Row> held = readBack(rows).orElseThrow().select(CellValues.hash(rows.schema()));
            long missing = wanted.exceptAll(held).count();
            long extra = held.exceptAll(wanted).count();
            return missing + extra == 0
                    ? Optional.empty()
                    : Optional.of(
                            "it lacks " + Words.count(missing, "row") + ", and has " + Words.count(extra, "other"));
        });
    }
}
