package io.crossdock.core.broker.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.ObjectStoreAdmin;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.ObjectStore;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Backups in the object store. Files are cut into chunks that are named by their SHA-256, so a backup copies only the chunks
 * that no earlier one has. Its manifest is written last: a line for each file, with its path and its chunks, and then the
 * digest of those lines. The methods block, and the message of an exception is fit for the operator.
 */
public record StoredBackups(ObjectStore store) {
    private static final String MANIFESTS = "backups/names/";
    private static final String CHUNKS = "backups/chunks/";
    private static final String LOCKS = "backups/locks/";
    private static final String CREATE = "create";
    private static final String DELETE = "delete";
    private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9][\\w-]{0,99}");
    private static final int CHUNK_BYTES = 4 << 20;
    private static final int DIGEST_CHARS = 64;

    /** The lock of a command that has crashed is ignored after this long. */
    private static final Duration LOCK_LIFETIME = Duration.ofHours(24);

    public static void checkName(String name) {
        if (!NAME.matcher(name).matches()) {
            throw Refusal.invalid(
                    "a backup's name has 1 to 100 letters, digits, '_' or '-', unlike " + Text.quote(name));
        }
    }

    public List<String> names() throws IOException {
        return store.list(MANIFESTS).stream()
                .map(key -> key.substring(MANIFESTS.length()))
                .filter(name -> NAME.matcher(name).matches())
                .toList();
    }

    public ObjectStoreAdmin.Saved create(String name, DataFolder folder, Backup.Snapshot snapshot) throws IOException {
        if (names().contains(name)) {
            throw Refusal.conflict("the backup " + Text.quote(name) + " exists already");
        }
        String lock = lock(CREATE, DELETE);
        try {
            Set<String> present = new HashSet<>(store.list(CHUNKS));
            StringBuilder manifest = new StringBuilder();
            long sizeBytes = 0;
            long copiedBytes = 0;
            ByteArrayOutputStream chunk = new ByteArrayOutputStream();
            for (Map.Entry<String, Long> file : snapshot.sizes().entrySet()) {
                manifest.append(file.getKey());
                for (long done = 0; done < file.getValue(); done += CHUNK_BYTES) {
                    chunk.reset();
                    snapshot.copy(file.getKey(), done, Math.min(CHUNK_BYTES, file.getValue() - done), chunk);
                    copiedBytes += add(chunk.toByteArray(), present, manifest);
                }
                manifest.append('\n');
                sizeBytes += file.getValue();
            }
            add(Files.readAllBytes(folder.root().resolve(Backup.FORMAT)), present, manifest.append(Backup.FORMAT));
            String lines = manifest.append('\n').toString();
            store.put(MANIFESTS + name, (lines + digest(lines.getBytes(UTF_8))).getBytes(UTF_8));
            return new ObjectStoreAdmin.Saved(name, sizeBytes, copiedBytes);
        } finally {
            store.delete(lock);
        }
    }

    /** Returns how many bytes it had to copy. */
    private int add(byte[] chunk, Set<String> present, StringBuilder manifest) throws IOException {
        String digest = digest(chunk);
        manifest.append(' ').append(digest);
        if (!present.add(CHUNKS + digest)) {
            return 0;
        }
        store.put(CHUNKS + digest, chunk);
        return chunk.length;
    }

    /** Only into a folder that is missing or empty. */
    public void restore(String name, Path root) throws IOException {
        Map<String, List<String>> files = manifest(name);
        Backup.unpack(List.copyOf(files.keySet()), root, (path, out) -> {
            for (String digest : requireNonNull(files.get(path))) {
                byte[] chunk = get(CHUNKS + digest, CHUNK_BYTES);
                if (!digest(chunk).equals(digest)) {
                    throw new Corruption(store.urlOf(CHUNKS + digest), 0, "it fails its checksum");
                }
                out.write(chunk);
            }
        });
    }

    /** Also deletes the chunks that no other backup has, with those of any backup that failed. */
    public void delete(String name) throws IOException {
        if (!names().contains(name)) {
            throw missing(name);
        }
        String lock = lock(DELETE, CREATE);
        try {
            Set<String> unused = new HashSet<>(store.list(CHUNKS));
            for (String other : names()) {
                if (!other.equals(name)) {
                    manifest(other)
                            .values()
                            .forEach(chunks -> chunks.forEach(digest -> unused.remove(CHUNKS + digest)));
                }
            }
            store.delete(MANIFESTS + name);
            for (String key : unused) {
                store.delete(key);
            }
        } finally {
            store.delete(lock);
        }
    }

    /** A deletion must not take the chunks that a new backup relies on. Each side writes its lock before it looks for the other's. */
    private String lock(String own, String excluded) throws IOException {
        long nowMillis = System.currentTimeMillis();
        String lock = LOCKS + own + "_" + nowMillis + "_" + UUID.randomUUID();
        store.put(lock, new byte[0]);
        for (String other : store.list(LOCKS)) {
            Matcher parts =
                    Pattern.compile(LOCKS + excluded + "_(\\d{1,18})_.*").matcher(other);
            if (parts.matches() && nowMillis - Long.parseLong(parts.group(1)) < LOCK_LIFETIME.toMillis()) {
                store.delete(lock);
                throw Refusal.busy(
                        "a 'backup " + excluded + "' is under way; if it has crashed, delete " + store.urlOf(other));
            }
        }
        return lock;
    }

    private Map<String, List<String>> manifest(String name) throws IOException {
        if (!names().contains(name)) {
            throw missing(name);
        }
        String text = new String(get(MANIFESTS + name, Integer.MAX_VALUE), UTF_8);
        String lines = text.substring(0, Math.max(0, text.length() - DIGEST_CHARS));
        if (!text.equals(lines + digest(lines.getBytes(UTF_8)))) {
            throw new Corruption(store.urlOf(MANIFESTS + name), 0, "it fails its checksum");
        }
        Map<String, List<String>> files = new LinkedHashMap<>();
        lines.lines()
                .map(line -> List.of(line.split(" ", -1)))
                .forEach(words -> files.put(words.get(0), words.subList(1, words.size())));
        return files;
    }

    private byte[] get(String key, int maxBytes) throws IOException {
        try {
            return store.get(key, 0, maxBytes);
        } catch (NoSuchFileException missing) {
            throw new Corruption(store.urlOf(key), 0, "the object is missing");
        }
    }

    private static Refusal missing(String name) {
        return Refusal.notFound("the object store has no backup " + Text.quote(name));
    }

    private static String digest(byte[] bytes) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
