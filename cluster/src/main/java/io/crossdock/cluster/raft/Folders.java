package io.crossdock.cluster.raft;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.stream.Stream;

/** Whole folders. */
public final class Folders {
    private Folders() {}

    /** A file or a folder. */
    static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ)) {
            channel.force(true);
        }
    }

    /** Renames it first, so that a crash leaves all of it or none under its name. */
    public static void delete(Path folder) throws IOException {
        Path doomed = folder.resolveSibling(folder.getFileName() + ".deleted");
        deleteInPlace(doomed);
        if (Files.exists(folder)) {
            Files.move(folder, doomed);
            sync(requireNonNull(folder.toAbsolutePath().getParent()));
            deleteInPlace(doomed);
        }
    }

    private static void deleteInPlace(Path folder) throws IOException {
        if (Files.exists(folder)) {
            try (Stream<Path> all = Files.walk(folder)) {
                for (Path path : all.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(path);
                }
            }
        }
    }
}
