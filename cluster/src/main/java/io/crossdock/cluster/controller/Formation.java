package io.crossdock.cluster.controller;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.cluster.ratis.Folders;
import io.crossdock.cluster.ratis.Replication;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.cluster.transport.Network;
import io.crossdock.core.broker.config.StartupFailure;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.shard.Shard;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a node a member of any cluster that it finds. A new cluster is founded only when every listed node answers that
 * it belongs to none, so a node with an empty disk can never found a second one. The methods block.
 */
public final class Formation {
    private static final Logger LOG = LoggerFactory.getLogger(Formation.class);

    private final DataFolder folder;
    private final Network network;
    private final Control control;
    private final List<Endpoint> listed;
    private final NodeSettings settings;
    private final String token = UUID.randomUUID().toString();

    public Formation(
            DataFolder folder, Network network, Control control, List<Endpoint> listed, NodeSettings settings) {
        this.settings = settings;
        this.folder = folder;
        this.network = network;
        this.control = control;
        this.listed = listed;
    }

    /** Whether the folder holds a single node's data. */
    public static boolean isSeed(DataFolder folder) {
        return Files.exists(folder.root().resolve(CatalogReplica.FOLDER)) && !wasMember(folder);
    }

    private static boolean wasMember(DataFolder folder) {
        return Files.exists(folder.root().resolve(DataFolder.MEMBERSHIP))
                || Files.exists(folder.root().resolve(Replication.FOLDER));
    }

    /** Tries once. An IOException says what the node waits for, and a {@link StartupFailure} what no wait can mend. */
    public Membership attempt(Collection<Endpoint> hinted) throws IOException {
        Hello self = network.self();
        List<Hello> nonMembers = new ArrayList<>(List.of(self));
        IOException problem = null;
        for (Endpoint address : Stream.concat(listed.stream(), hinted.stream())
                .distinct()
                .filter(other -> !other.equals(self.address()))
                .toList()) {
            try {
                Hello found = network.probe(address, control.timeoutMillis());
                if (found.isMember()) {
                    return join(found);
                }
                if (listed.contains(address)) {
                    nonMembers.add(found);
                }
            } catch (IOException | Refusal e) {
                problem = new IOException("waiting for " + address + ": " + e.getMessage(), e);
            }
        }
        if (problem != null) {
            throw problem;
        }
        return found(nonMembers);
    }

    private Membership found(List<Hello> nonMembers) throws IOException {
        if (wasMember(folder) || !listed.contains(network.self().address())) {
            throw new IOException("waiting for a member of the cluster to answer");
        }
        List<Hello> seeds = nonMembers.stream().filter(Hello::seed).toList();
        if (seeds.size() > 1) {
            throw new IOException("only one node may bring data into a new cluster, but these have some: "
                    + seeds.stream().map(Hello::address).toList());
        }
        Hello founder = seeds.isEmpty()
                ? Collections.min(
                        nonMembers,
                        Comparator.comparing(hello -> hello.address().toString()))
                : seeds.get(0);
        if (!founder.address().equals(network.self().address())) {
            throw new IOException("waiting for " + founder.address() + " to found the cluster");
        }
        String id = founder.clusterId().isEmpty() ? UUID.randomUUID().toString() : founder.clusterId();
        Membership first = new Membership(id, 1, Math.min(settings.replicas(), listed.size()), Set.of());
        first.write(folder);
        LOG.info("Founding the cluster {}", Text.quote(founder.clusterName()));
        return first;
    }

    private Membership join(Hello member) throws IOException {
        Hello self = network.self();
        if (self.seed()) {
            throw new StartupFailure(
                    "Cannot join: the cluster exists already, and this data folder holds a single node's data. Start with an empty one.");
        }
        Request.Welcome welcome = control.ask(
                member.node(),
                new Request.Relay<>(
                        new Request.Join(self.address(), token, self.oldestFormat(), self.newestFormat(), settings)));
        // The Raft logs are deleted last, so that after a crash the folder is not mistaken for a single node's.
        Files.deleteIfExists(folder.root().resolve(DataFolder.MEMBERSHIP));
        Folders.delete(folder.root().resolve(CatalogReplica.FOLDER));
        for (int shard = 0; shard < folder.storedShards(); shard++) {
            Folders.delete(folder.root().resolve(Shard.folder(shard)));
        }
        Folders.delete(folder.root().resolve(Replication.FOLDER));
        folder.adopt(welcome.folder());
        Membership joined = new Membership(member.clusterId(), welcome.node(), 0, Set.of());
        joined.write(folder);
        LOG.info("Joined the cluster {} as node {}", Text.quote(self.clusterName()), welcome.node());
        return joined;
    }
}
