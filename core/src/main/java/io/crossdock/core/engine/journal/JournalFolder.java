package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.disk.Disk;
import java.io.IOException;
import java.util.HexFormat;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Names the files of one journal. Regions count from one, so that zeros never read as a frame's position. */
record JournalFolder(Disk disk, String path, int regionBits) {
    static final String SEGMENT = ".segment";
    static final String KEPT = ".kept";
    static final String PAGES = ".pages";
    static final String SPARE = ".spare";
    static final String CHECKPOINT = "checkpoint";
    private static final Pattern NUMBERED = Pattern.compile("[0-9a-f]{16}\\.[a-z]+");

    static String name(long number, String suffix) {
        return HexFormat.of().toHexDigits(number) + suffix;
    }

    String file(long number, String suffix) {
        return path + "/" + name(number, suffix);
    }

    /** The sizes of the files with a suffix, by number. */
    NavigableMap<Long, Long> list(String suffix) throws IOException {
        NavigableMap<Long, Long> files = new TreeMap<>();
        disk.list(path).forEach((name, size) -> {
            if (name.endsWith(suffix) && NUMBERED.matcher(name).matches()) {
                files.put(HexFormat.fromHexDigitsToLong(name, 0, 16), size);
            }
        });
        return files;
    }

    long regionBytes() {
        return 1L << regionBits;
    }

    long start(long region) {
        return region << regionBits;
    }

    long region(long position) {
        return position >>> regionBits;
    }
}
