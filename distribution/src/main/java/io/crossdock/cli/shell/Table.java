package io.crossdock.cli.shell;

import io.crossdock.api.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Rows in columns, for people. Every cell is escaped, since most hold what a client chose. */
public final class Table {
    private static final int MAX_PADDED_CHARS = 48;

    private final List<List<String>> rows = new ArrayList<>();
    private final Set<Integer> numeric = new HashSet<>();

    public Table(String... headings) {
        if (headings.length > 0) {
            rows.add(List.of(headings));
        }
    }

    /** Numbers are aligned to the right. */
    public void add(Object... cells) {
        IntStream.range(0, cells.length).filter(i -> cells[i] instanceof Number).forEach(numeric::add);
        rows.add(Stream.of(cells).map(cell -> Text.printable(cell.toString())).toList());
    }

    public void print(Shell shell, String indent) {
        Map<Integer, Integer> widths = new HashMap<>();
        rows.forEach(row -> IntStream.range(0, row.size())
                .forEach(i ->
                        widths.merge(i, Math.min(MAX_PADDED_CHARS, row.get(i).length()), Math::max)));
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder(indent);
            for (int i = 0; i < row.size(); i++) {
                int width = widths.getOrDefault(i, 0);
                String padding = " ".repeat(Math.max(0, width - row.get(i).length()));
                line.append(numeric.contains(i) ? padding + row.get(i) : row.get(i) + padding)
                        .append("  ");
            }
            shell.out().println(line.toString().stripTrailing());
        }
    }
}
