package io.crossdock.cluster.standby;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.cluster.ratis.Folders;
import io.crossdock.cluster.ratis.Replication;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.broker.storage.OwnerOnly;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.shard.Shard;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A standby's data folder, and the file {@code standby} in it, which says how far the folder is. It goes from FOLLOWING through
 * CLEARING and INSTALLING back to FOLLOWING when a new copy takes the place of the old, and to PROMOTING, after which the file is
 * deleted. Each phase can be repeated after a crash. One thread changes it, and every method blocks.
 */
final class StandbyFolder {
    private static final Logger LOG = LoggerFactory.getLogger(StandbyFolder.class);
    private static final String INCOMING = "standby.incoming";
    private static final String REPLACED = "standby.replaced";
    private static final Pattern DATA = Pattern.compile("definitions|shard-\\d+");
    private static final Set<String> BESIDE_DATA =
            Set.of(Replication.FOLDER, DataFolder.MEMBERSHIP, DataFolder.HISTORY, Spool.FILE, "fenced", "recovered");

    /** Compaction may use a name twice, but any other file of a log only ever grows. */
    private static final Pattern APPEND_ONLY = Pattern.compile("\\d+-\\d+-\\d+\\.log");

    enum Phase {
        FOLLOWING,
        CLEARING,
        INSTALLING,
        PROMOTING
    }

    /**
     * What the file says.
     *
     * @param history of the copy, or empty if there is none yet
     * @param asOfMillis the copy has all that was acknowledged before this time
     * @param detail the folder that takes the old data, or the term of the promotion
     * @param lossy whether the promotion lacks the primary's last cut
     */
    record State(Phase phase, String history, long asOfMillis, String detail, boolean lossy) {}

    private final DataFolder folder;
    private final Path root;
    private volatile State state = new State(Phase.FOLLOWING, "", 0, "", false);

    StandbyFolder(DataFolder folder) throws IOException {
        this.folder = folder;
        root = folder.root();
        if (isStandby()) {
            Properties values = new Properties();
            try {
                values.load(new StringReader(Files.readString(root.resolve(DataFolder.STANDBY))));
                state = new State(
                        Phase.valueOf(values.getProperty("phase", "")),
                        values.getProperty("history", ""),
                        Long.parseLong(values.getProperty("asOf", "")),
                        values.getProperty("detail", ""),
                        Boolean.parseBoolean(values.getProperty("lossy")));
            } catch (IllegalArgumentException e) {
                throw new IOException("its file 'standby' is damaged", e);
            }
        }
    }

    boolean isStandby() {
        return Files.exists(root.resolve(DataFolder.STANDBY));
    }

    boolean hasData() {
        return Files.exists(root.resolve(CatalogReplica.FOLDER));
    }

    State state() {
        return state;
    }

    private void write(State next) throws IOException {
        String text = "phase=%s\nhistory=%s\nasOf=%s\ndetail=%s\nlossy=%s\n"
                .formatted(next.phase(), next.history(), next.asOfMillis(), next.detail(), next.lossy());
        folder.disk().replace(".", DataFolder.STANDBY, Unpooled.copiedBuffer(text, UTF_8));
        state = next;
    }

    void reached(long asOfMillis) throws IOException {
        write(new State(Phase.FOLLOWING, state.history(), asOfMillis, "", false));
    }

    void beginPromotion(long term, boolean lossy) throws IOException {
        write(new State(Phase.PROMOTING, state.history(), state.asOfMillis(), Long.toString(term), lossy));
    }

    void endPromotion() throws IOException {
        Folders.delete(root.resolve(INCOMING));
        folder.disk().delete(DataFolder.STANDBY);
        folder.disk().syncFolder(".");
    }

    /** The files of logs that a new copy of the same history need not fetch if their sizes are the same. */
    Map<String, Long> reusable() throws IOException {
        Map<String, Long> sizes = new HashMap<>();
        for (int index = 0; index < folder.storedShards(); index++) {
            String logs = Shard.folder(index) + "/logs";
            if (Files.isDirectory(root.resolve(logs))) {
                folder.disk().list(logs).forEach((name, sizeBytes) -> {
                    if (APPEND_ONLY.matcher(name).matches()) {
                        sizes.put(logs + "/" + name, sizeBytes);
                    }
                });
            }
        }
        return sizes;
    }

    /** Writes a new copy beside the old one, and then puts it in that one's place. Data of another history is kept, since it may hold the only copy of some messages. */
    void replace(String history, long asOfMillis, List<String> paths, Backup.Contents contents) throws IOException {
        Folders.delete(root.resolve(INCOMING));
        Backup.unpack(paths, root.resolve(INCOMING), contents);
        boolean keep = hasData() && !history.equals(state.history());
        write(new State(Phase.CLEARING, history, asOfMillis, keep ? "superseded-" + asOfMillis : REPLACED, false));
        finishReplacing();
    }

    void finishReplacing() throws IOException {
        Path incoming = root.resolve(INCOMING);
        if (state.phase() == Phase.CLEARING) {
            Path aside = Files.createDirectories(root.resolve(state.detail()), OwnerOnly.folder(root));
            Files.copy(root.resolve(Backup.FORMAT), aside.resolve(Backup.FORMAT), StandardCopyOption.REPLACE_EXISTING);
            move(root, aside, name -> DATA.matcher(name).matches() || BESIDE_DATA.contains(name));
            if (!state.detail().equals(REPLACED)) {
                LOG.warn("The former data is now in {}. Delete it once you no longer need it.", aside);
            }
            write(new State(Phase.INSTALLING, state.history(), state.asOfMillis(), "", false));
        }
        if (state.phase() == Phase.INSTALLING) {
            try (DataFolder arrived = DataFolder.open(incoming, 0)) {
                folder.adopt(arrived.format());
            }
            move(incoming, root, name -> DATA.matcher(name).matches());
            reached(state.asOfMillis());
        }
        Folders.delete(incoming);
        Folders.delete(root.resolve(REPLACED));
    }

    private static void move(Path from, Path to, Predicate<String> names) throws IOException {
        try (Stream<Path> all = Files.list(from)) {
            for (Path each : all.filter(path -> names.test(String.valueOf(path.getFileName())))
                    .toList()) {
                Files.move(each, to.resolve(each.getFileName()));
            }
        }
        Folders.sync(to);
        Folders.sync(from);
    }
}
