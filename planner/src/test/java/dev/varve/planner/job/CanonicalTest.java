package dev.varve.planner.job;

import static dev.varve.api.Varve.MONTH;
import static dev.varve.api.Varve.WEEK;
import static dev.varve.api.Varve.allTime;
import static dev.varve.api.Varve.count;
import static dev.varve.api.Varve.countDistinct;
import static dev.varve.api.Varve.days;
import static dev.varve.api.Varve.fresh;
import static dev.varve.api.Varve.lookup;
import static dev.varve.api.Varve.minRows;
import static dev.varve.api.Varve.pivot;
import static dev.varve.api.Varve.sum;
import static dev.varve.api.Varve.toDate;
import static dev.varve.api.Varve.trailing;
import static dev.varve.api.Varve.unique;
import static dev.varve.api.Varve.years;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.varve.api.Step;
import org.junit.jupiter.api.Test;

/** Stored fingerprints are of these very texts. If one changes, users' tables are rebuilt. */
class CanonicalTest {
    private static String text(Step<?> step) {
        return new Canonical(text -> text).of(step.settings());
    }

    @Test
    void aDefinitionIsSpelledAsItWasReleased() {
        assertThat(text(trailing("app.events")
                        .by("country")
                        .where("n > :least")
                        .measure("wau", countDistinct("user").over(days(7)).offset(years(1)))
                        .measure("mtd", sum("n").where("paid").over(toDate(MONTH)))
                        .measure("all", count("*").over(allTime()))))
                .isEqualTo(
                        "{by=[country: country], from=app.events, measures=[wau: {argument=user, function=COUNT_DISTINCT, offset=1 year, over=7 days}, mtd: {argument=n, function=SUM, over=month to date, where=paid}, all: {argument=*, function=COUNT, over=all time}], where=n > :least}");
        assertThat(text(pivot("app.events")
                        .per(WEEK)
                        .across("name")
                        .values("a", null)
                        .value("b", 2)
                        .lookup(lookup("dim.x").key("id"))
                        .check(unique("period"))
                        .check(minRows(1))
                        .check(fresh(days(2)))))
                .isEqualTo(
                        "{across=name, checks=[Unique[columns=[period]], MinRows[rows=1], Fresh[days=2]], from=app.events, lookup=[{from=dim.x, key=[id: id]}], per=WEEK, values=[PivotValue[name=Optional.empty, text=Optional[a]], PivotValue[name=Optional.empty, text=Optional.empty], PivotValue[name=Optional[b], text=Optional[2]]]}");
    }

    @Test
    void aValueWithoutACanonicalFormIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> new Canonical(text -> text).of(new Object()));
    }
}
