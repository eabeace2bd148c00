package io.crossdock.cluster.controller;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.core.broker.storage.DataFolder;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The file that marks a data folder as that of a cluster member.
 *
 * @param founders above zero until the founding node has stored the first cluster metadata
 * @param groups the Raft groups in which the node may have voted. If it loses the log of one, it needs a new id.
 */
public record Membership(String clusterId, int node, int founders, Set<Integer> groups) {
    /** Returns null if the file is missing or damaged. */
    public static @Nullable Membership read(DataFolder folder) throws IOException {
        Path file = folder.root().resolve(DataFolder.MEMBERSHIP);
        if (!Files.exists(file)) {
            return null;
        }
        try {
            String text = new String(Files.readAllBytes(file), UTF_8);
            Properties values = new Properties();
            values.load(new StringReader(text));
            Membership found = new Membership(
                    values.getProperty("cluster", ""),
                    Integer.parseInt(values.getProperty("node", "")),
                    Integer.parseInt(values.getProperty("founders", "")),
                    Pattern.compile(",")
                            .splitAsStream(values.getProperty("groups", ""))
                            .filter(group -> !group.isEmpty())
                            .map(Integer::valueOf)
                            .collect(Collectors.toSet()));
            return found.text(folder).equals(text) ? found : null;
        } catch (IllegalArgumentException damaged) {
            return null;
        }
    }

    public void write(DataFolder folder) throws IOException {
        folder.disk().replace(".", DataFolder.MEMBERSHIP, Unpooled.copiedBuffer(text(folder), UTF_8));
    }

    /** The checksum covers the folder's format too, since replicas from other nodes are useless in another format. */
    private String text(DataFolder folder) {
        String fields = "cluster=%s\nnode=%s\nfounders=%s\ngroups=%s\n"
                .formatted(
                        clusterId,
                        node,
                        founders,
                        groups.stream().sorted().map(String::valueOf).collect(Collectors.joining(",")));
        return fields + "checksum="
                + Integer.toHexString(
                        (fields + folder.format().shards() + folder.format().salt()).hashCode()) + "\n";
    }
}
