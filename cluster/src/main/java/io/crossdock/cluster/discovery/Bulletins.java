package io.crossdock.cluster.discovery;

import static java.util.Objects.requireNonNull;

import com.hazelcast.cluster.Member;
import com.hazelcast.config.Config;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.nio.ObjectDataInput;
import com.hazelcast.nio.ObjectDataOutput;
import com.hazelcast.nio.serialization.IdentifiedDataSerializable;
import io.crossdock.cluster.transport.Endpoint;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The latest bytes that each member has posted on a subject. A post goes straight to every member, and nobody waits for
 * it, so one that is lost is made up for by the next. A Hazelcast map would pass each write through the owner of its
 * partition, whose silence would then stop everyone's. Any thread may use it.
 */
final class Bulletins {
    private static final String EXECUTOR = "bulletins";
    private static final int FACTORY_ID = 1;
    private static final int MAX_QUEUED = 1_000;

    private final Map<String, Map<Endpoint, byte[]>> bySubject = new ConcurrentHashMap<>();

    /** Runs on each member that it is sent to. */
    private final class Post implements Runnable, IdentifiedDataSerializable {
        private String subject;
        private String sender;
        private byte[] bytes;

        Post(String subject, String sender, byte[] bytes) {
            this.subject = subject;
            this.sender = sender;
            this.bytes = bytes;
        }

        @Override
        public void run() {
            on(subject).put(Endpoint.parse(sender), bytes);
        }

        @Override
        public int getFactoryId() {
            return FACTORY_ID;
        }

        @Override
        public int getClassId() {
            return 1;
        }

        @Override
        public void writeData(ObjectDataOutput out) throws IOException {
            out.writeString(subject);
            out.writeString(sender);
            out.writeByteArray(bytes);
        }

        @Override
        public void readData(ObjectDataInput in) throws IOException {
            subject = requireNonNull(in.readString());
            sender = requireNonNull(in.readString());
            bytes = requireNonNull(in.readByteArray());
        }
    }

    /** Has the posts that reach a member with this configuration arrive here. */
    void receiveFrom(Config config) {
        config.getSerializationConfig().addDataSerializableFactory(FACTORY_ID, type -> new Post("", "", new byte[0]));
        config.getExecutorConfig(EXECUTOR)
                .setPoolSize(1)
                .setQueueCapacity(MAX_QUEUED)
                .setStatisticsEnabled(false);
    }

    /** It throws while Hazelcast is stopped or merging. */
    void post(HazelcastInstance instance, String subject, byte[] bytes) {
        Member self = instance.getCluster().getLocalMember();
        Post post =
                new Post(subject, HazelcastNode.endpointOf(self.getAddress()).toString(), bytes);
        instance.getExecutorService(EXECUTOR).executeOnAllMembers(post);
    }

    /** By the sender's address. It keeps what former members posted. */
    Map<Endpoint, byte[]> on(String subject) {
        return bySubject.computeIfAbsent(subject, unused -> new ConcurrentHashMap<>());
    }
}
