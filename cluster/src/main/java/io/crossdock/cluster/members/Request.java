package io.crossdock.cluster.members;

import io.crossdock.api.Nodes;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.net.Endpoint;
import io.crossdock.core.disk.DataFolder;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a node asks another outside of serving clients. Any may be asked twice. */
public sealed interface Request<T> {
    /** For whichever node leads the definitions. */
    sealed interface ToRegistrar<T> extends Request<T> {
        Future<T> run(Registrar registrar);
    }

    /** How a node's groups are doing. */
    record Inspect() implements Request<Report> {}

    /** Answers whether that node can reach this one too. */
    record CallBack(int node) implements Request<Boolean> {}

    /** From a node that does not know who leads. */
    record Relay<T>(ToRegistrar<T> request) implements Request<T> {}

    /** Answers a node's id. A member at the same address has lost its data, and is replaced. */
    record Join(Endpoint address, String token, int oldestFormat, int newestFormat) implements ToRegistrar<Welcome> {
        @Override
        public Future<Welcome> run(Registrar registrar) {
            return registrar.join(this);
        }
    }

    /** With the format of the data folder, which all nodes share. */
    record Welcome(int node, DataFolder.Format folder, Directory directory) {}

    /** The directory, and the version of the definitions. */
    record Read() implements ToRegistrar<Latest> {
        @Override
        public Future<Latest> run(Registrar registrar) {
            return registrar.read();
        }
    }

    record Latest(long version, Directory directory) {}

    /** Begins a presence, and ends the one that the node had last. */
    record Admit(int node, long lastPresence, Endpoint address, int oldestFormat, int newestFormat)
            implements ToRegistrar<Latest> {
        @Override
        public Future<Latest> run(Registrar registrar) {
            return registrar.admit(this);
        }
    }

    /** Answers false if the node is to stop serving. It names the presences that it has long been unable to reach. */
    record Renew(int node, long presence, Set<Long> unreachable) implements ToRegistrar<Boolean> {
        @Override
        public Future<Boolean> run(Registrar registrar) {
            return registrar.renew(this);
        }
    }

    /** The presence serves no more. */
    record Leave(int node, long presence) implements ToRegistrar<Boolean> {
        @Override
        public Future<Boolean> run(Registrar registrar) {
            return registrar.leave(this);
        }
    }

    /** From a group's leader. */
    record Settled(int group, Set<Integer> voters) implements ToRegistrar<Boolean> {
        @Override
        public Future<Boolean> run(Registrar registrar) {
            return registrar.settled(this);
        }
    }

    record SetWish(int node, Nodes.Wish wish) implements ToRegistrar<Boolean> {
        @Override
        public Future<Boolean> run(Registrar registrar) {
            return registrar.setWish(this);
        }
    }

    /** A change that was decided against a version of the definitions. */
    record Proposal(long id, String key, long baseVersion, byte[] change) {}

    /** Answers a version by which each has been stored, or never will be. */
    record Propose(int node, long presence, List<Proposal> proposals) implements ToRegistrar<Long> {
        @Override
        public Future<Long> run(Registrar registrar) {
            return registrar.propose(this);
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
