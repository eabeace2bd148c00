package io.crossdock.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Lays out one or two runs side by side. With two, it adds the first's ratio to the second, and the verdicts. */
final class Report {
    record Column(String name, Figures figures) {}

    private Report() {}

    static String table(List<Column> columns, List<Target> targets) {
        List<String> heading =
                new ArrayList<>(columns.stream().map(Column::name).toList());
        if (columns.size() == 2) {
            heading.addAll(List.of("Ratio", "Target"));
        }
        StringBuilder table = new StringBuilder(line("", heading));
        for (Metric metric : Metric.values()) {
            long measured = columns.stream()
                    .filter(column -> column.figures.has(metric))
                    .count();
            List<String> cells = new ArrayList<>();
            for (Column column : columns) {
                cells.add(column.figures.has(metric) ? metric.format(column.figures.median(metric)) : "-");
            }
            if (measured == 2 && metric != Metric.MEMORY_GROWTH) {
                double ratio = columns.get(0).figures.median(metric)
                        / columns.get(1).figures.median(metric);
                cells.add(String.format(Locale.ROOT, "%.2f", ratio));
                for (Target target : targets) {
                    if (target.metric() == metric) {
                        cells.addAll(List.of(target.describe(), target.isMetBy(ratio) ? "met" : "MISSED"));
                    }
                }
            }
            if (measured > 0) {
                table.append(line(metric.label, cells));
            }
        }
        return table.toString();
    }

    private static String line(String label, List<String> cells) {
        StringBuilder line = new StringBuilder("%-33s".formatted(label));
        cells.forEach(cell -> line.append(" %11s".formatted(cell)));
        return line.append('\n').toString();
    }
}
