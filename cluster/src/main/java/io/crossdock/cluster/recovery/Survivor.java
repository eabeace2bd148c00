package io.crossdock.cluster.recovery;

import io.crossdock.cluster.controller.Membership;
import io.crossdock.cluster.ratis.StoppedReplica;
import io.crossdock.cluster.ratis.StoredLog;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.broker.server.Offline;
import java.io.IOException;
import java.nio.file.Path;

/** The locked data folder of a stopped member. Groups are numbered as in Raft: the definitions, and then each shard. */
record Survivor(NodeResources resources, Membership membership) {
    /** The caller closes the resources. The message of an exception is fit for the operator. */
    static Survivor open(Path data) throws IOException {
        try {
            NodeResources resources = Offline.open(data);
            Membership membership = Membership.read(resources.folder());
            if (membership == null) {
                resources.close();
                throw new IOException(
                        "it is no cluster member's: it is a single node's, it has been recovered already, or its file 'membership' is damaged");
            }
            return new Survivor(resources, membership);
        } catch (IOException e) {
            throw new IOException("cannot recover from " + data + ": " + e.getMessage(), e);
        }
    }

    Path root() {
        return resources.folder().root();
    }

    StoredLog log(int group) {
        return new StoredLog(root(), group);
    }

    /** Throws if the replica is missing or damaged. */
    StoppedReplica<?> replica(int group) throws IOException {
        return group == 0
                ? StoppedReplica.definitions(resources, false)
                : StoppedReplica.shard(resources, group - 1, false);
    }
}
