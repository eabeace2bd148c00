package io.crossdock.core.broker.storage;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Content;
import io.crossdock.core.engine.disk.ObjectStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** An object store in a folder, such as a mounted volume. A draft that a crash leaves is listed, so that it is swept. */
record FolderStore(Path root) implements ObjectStore {
    @Override
    public void put(String key, long sizeBytes, Content content) throws IOException {
        Path file = root.resolve(key);
        Path draft = root.resolve(key + "." + UUID.randomUUID() + ".draft");
        try {
            Path folder = requireNonNull(file.getParent());
            makeFolder(folder);
            try (InputStream in = content.open();
                    FileChannel out = FileChannel.open(
                            draft,
                            Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                            OwnerOnly.file(folder))) {
                if (in.transferTo(Channels.newOutputStream(out)) != sizeBytes) {
                    throw new IOException("its content is cut short");
                }
                out.force(true);
            } catch (IOException e) {
                Files.deleteIfExists(draft);
                throw e;
            }
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            new LocalDisk(folder).syncFolder(".");
        } catch (IOException e) {
            throw new IOException("cannot write " + urlOf(key) + ": " + e, e);
        }
    }

    private static void makeFolder(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Path parent = requireNonNull(folder.getParent());
            makeFolder(parent);
            Files.createDirectories(folder, OwnerOnly.folder(parent));
            new LocalDisk(parent).syncFolder(".");
        }
    }

    @Override
    public byte[] get(String key, long offset, int length) throws IOException {
        try (FileChannel file = FileChannel.open(root.resolve(key))) {
            byte[] bytes = new byte[(int) Math.max(0, Math.min(length, file.size() - offset))];
            int count = Channels.newInputStream(file.position(offset)).readNBytes(bytes, 0, bytes.length);
            return count == bytes.length ? bytes : Arrays.copyOf(bytes, count);
        } catch (NoSuchFileException missing) {
            throw missing;
        } catch (IOException e) {
            throw new IOException("cannot read " + urlOf(key) + ": " + e, e);
        }
    }

    @Override
    public List<String> list(String folder) throws IOException {
        try (Stream<Path> files = Files.list(root.resolve(folder))) {
            return files.filter(Files::isRegularFile)
                    .map(file -> folder + file.getFileName())
                    .sorted()
                    .toList();
        } catch (NoSuchFileException none) {
            return List.of();
        } catch (IOException | UncheckedIOException e) {
            throw new IOException("cannot list " + urlOf(folder) + ": " + e, e);
        }
    }

    @Override
    public void delete(String key) throws IOException {
        Files.deleteIfExists(root.resolve(key));
    }

    @Override
    public String urlOf(String key) {
        return "file://" + root.resolve(key);
    }

    @Override
    public void close() {}
}
