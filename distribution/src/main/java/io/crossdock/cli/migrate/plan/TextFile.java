package io.crossdock.cli.migrate.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.cli.shell.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** One of another broker's files, whose mistakes are reported with their line. */
public record TextFile(Path path, List<String> lines) {
    /** A line that is neither blank nor a comment, without the space at its ends. */
    public record Line(Path path, int number, String text) {
        public String place() {
            return path + ":" + number;
        }

        public Failure mistake(String cause) {
            return Failure.usage(place() + ": " + cause);
        }

        /** The first word. */
        public String key() {
            return text.split("[ \t]", 2)[0];
        }

        /** All after the first word. */
        public String value() {
            return text.substring(key().length()).trim();
        }
    }

    public static TextFile read(Path path) {
        try {
            return new TextFile(
                    path,
                    new String(Files.readAllBytes(path), UTF_8)
                            .replaceFirst("^\\uFEFF", "")
                            .lines()
                            .toList());
        } catch (IOException e) {
            throw Failure.unreadable(path, e);
        }
    }

    /** A comment may be in any encoding. */
    public List<Line> significant() {
        List<Line> all = IntStream.range(0, lines.size())
                .mapToObj(i -> new Line(path, i + 1, lines.get(i).trim()))
                .filter(line -> !line.text().isEmpty() && !line.text().startsWith("#"))
                .toList();
        for (Line line : all) {
            if (line.text().indexOf(0xfffd) >= 0 || line.text().indexOf(0) >= 0) {
                throw line.mistake("it is not valid UTF-8; save the file as UTF-8");
            }
        }
        return all;
    }
}
