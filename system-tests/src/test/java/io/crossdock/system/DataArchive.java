package io.crossdock.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** Data folders in a zip file, without the files that hold no state. */
record DataArchive(Path file) {
    /** Each entry is named by its path below the root. */
    void pack(Path root, List<Path> folders) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file))) {
            zip.setLevel(Deflater.BEST_COMPRESSION);
            for (Path folder : folders) {
                for (Path stored : filesIn(folder)) {
                    if (!stored.toString().matches(".*(lock|reserve|spare)")) {
                        zip.putNextEntry(new ZipEntry(root.relativize(stored).toString()));
                        Files.copy(stored, zip);
                    }
                }
            }
        }
    }

    void unpack(Path root) throws IOException {
        try (ZipInputStream zip = new ZipInputStream(Files.newInputStream(file))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                Files.createDirectories(root.resolve(entry.getName()).getParent());
                Files.copy(zip, root.resolve(entry.getName()), StandardCopyOption.REPLACE_EXISTING);
            }
        }
    }

    static List<Path> filesIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(Files::isRegularFile).sorted().toList();
        }
    }
}
