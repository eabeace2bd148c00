package io.crossdock.cluster.controller;

import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.core.broker.storage.DataFolder;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a node asks another outside of serving clients. Any may be asked twice. */
public sealed interface Request<T> {
    /** For whichever node leads the definitions. */
    sealed interface ToController<T> extends Request<T> {
        Future<T> run(Controller controller);
    }

    /** How a node's groups are doing. */
    record Inspect() implements Request<Report> {}

    /** Answers whether that node can reach this one too. */
    record CallBack(int node) implements Request<Boolean> {}

    /** From a node that does not know who leads. */
    record Relay<T>(ToController<T> request) implements Request<T> {}

    /** Answers a node's id. A member at the same address has lost its data, and is replaced. */
    record Join(Endpoint address, String token, int oldestFormat, int newestFormat) implements ToController<Welcome> {
        @Override
        public Future<Welcome> run(Controller controller) {
            return controller.join(this);
        }
    }

    /** With the format of the data folder, which all nodes share. */
    record Welcome(int node, DataFolder.Format folder, ClusterMetadata metadata) {}

    /** The cluster metadata, and the version of the definitions. */
    record Read() implements ToController<Latest> {
        @Override
        public Future<Latest> run(Controller controller) {
            return controller.read();
        }
    }

    record Latest(long version, ClusterMetadata metadata) {}

    /** Begins an incarnation, and ends the one that the node had last. */
    record Admit(int node, long lastIncarnation, Endpoint address, int oldestFormat, int newestFormat)
            implements ToController<Latest> {
        @Override
        public Future<Latest> run(Controller controller) {
            return controller.admit(this);
        }
    }

    /** Answers false if the node is to stop serving. It names the incarnations that it has long been unable to reach. */
    record Renew(int node, long incarnation, Set<Long> unreachable) implements ToController<Boolean> {
        @Override
        public Future<Boolean> run(Controller controller) {
            return controller.renew(this);
        }
    }

    /** The incarnation serves no more. */
    record Leave(int node, long incarnation) implements ToController<Boolean> {
        @Override
        public Future<Boolean> run(Controller controller) {
            return controller.leave(this);
        }
    }

    /** From a group's leader. */
    record Settled(int group, Set<Integer> voters) implements ToController<Boolean> {
        @Override
        public Future<Boolean> run(Controller controller) {
            return controller.settled(this);
        }
    }

    record SetDesiredState(int node, Nodes.DesiredState desiredState) implements ToController<Boolean> {
        @Override
        public Future<Boolean> run(Controller controller) {
            return controller.setDesiredState(this);
        }
    }

    /** A change that was decided against a version of the definitions. */
    record Proposal(long id, String key, long baseVersion, byte[] change) {}

    /** Answers a version by which each has been stored, or never will be. */
    record Propose(int node, long incarnation, List<Proposal> proposals) implements ToController<Long> {
        @Override
        public Future<Long> run(Controller controller) {
            return controller.propose(this);
        }
    }

    /**
     * One node's account of itself.
     *
     * @param applied by group that it has open: the last index that its copy has, or -1 while it has none
     *
     */
    record Report(Map<Integer, Long> applied, Set<Integer> leading, Stage stage) {}

    /** Where a node is in its shift. Only one that serves can lead a shard. */
    enum Stage {
        WAITING,
        SERVING,
        LEAVING
    }

    /** How any request ends. */
    record Reply(@Nullable Object value, @Nullable Refusal refusal) {}
}
