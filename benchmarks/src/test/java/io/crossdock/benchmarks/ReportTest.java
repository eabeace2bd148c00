package io.crossdock.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReportTest {
    @Test
    void medianIgnoresOrderAndOutliers() {
        assertThat(figures(Metric.RATE, 900, 1, 5).median(Metric.RATE)).isEqualTo(5);
        assertThat(figures(Metric.RATE, 900, 1, 5, 7).median(Metric.RATE)).isEqualTo(6);
        assertThat(figures(Metric.RATE, 3).median(Metric.RATE)).isEqualTo(3);
    }

    @Test
    void aRateMustReachItsRatio() {
        assertThat(compare(Metric.RATE, 200, 100, 2)).endsWith("2.00 >= 2.00 met");
        assertThat(compare(Metric.RATE, 190, 100, 2)).endsWith("1.90 >= 2.00 MISSED");
    }

    @Test
    void aCostMustStayUnderItsRatio() {
        assertThat(compare(Metric.CPU, 1, 4, 0.5)).endsWith("0.25 <= 0.50 met");
        assertThat(compare(Metric.CPU, 3, 4, 0.5)).endsWith("0.75 <= 0.50 MISSED");
    }

    private static String compare(Metric metric, double ours, double theirs, double target) {
        List<Report.Column> columns = List.of(
                new Report.Column("ours", figures(metric, ours)), new Report.Column("peer", figures(metric, theirs)));
        return Report.table(columns, List.of(new Target(metric, target)))
                .strip()
                .replaceAll(" +", " ");
    }

    private static Figures figures(Metric metric, double... samples) {
        Figures figures = new Figures();
        Arrays.stream(samples).forEach(sample -> figures.add(metric, sample));
        return figures;
    }
}
