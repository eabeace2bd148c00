package io.crossdock.cluster.transport;

import io.crossdock.api.Loop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Questions with one answer each, many at a time over one connection to each node. They arrive in the order of asking.
 * A frame is the question's number and its bytes. It is owned by the loop of its purpose.
 */
public final class Requests {
    private static final Logger LOG = LoggerFactory.getLogger(Requests.class);

    /** Well before the other end gives up on an idle connection. */
    private static final long MAX_IDLE_MILLIS = 30_000;

    private final Transport transport;
    private final Transport.Purpose purpose;
    private final Loop loop;
    private final int timeoutMillis;
    private final Map<Integer, Peer> peers = new HashMap<>();
    private long lastNumber;

    /** If a node answers nothing for the given time, all its questions fail. */
    public Requests(Transport transport, Transport.Purpose purpose, int timeoutMillis) {
        this.transport = transport;
        this.purpose = purpose;
        this.timeoutMillis = timeoutMillis;
        loop = transport.loop(purpose);
    }

    /** The answerer runs on the purpose's loop. Its future may complete on any thread, and a failure hangs up. */
    public static void serve(
            Transport transport, Transport.Purpose purpose, Function<ByteBuf, Future<ByteBuf>> answerer) {
        Loop loop = transport.loop(purpose);
        transport.serve(purpose, connection -> new PeerConnection.Listener() {
            @Override
            public void received(byte[] frame) {
                ByteBuf question = Unpooled.wrappedBuffer(frame);
                long number = question.readLong();
                answerer.apply(question)
                        .onComplete((answer, failure) -> loop.execute(() -> {
                            if (answer != null) {
                                connection.send(numbered(number, answer));
                            } else {
                                LOG.debug("Cannot answer a node", failure);
                                connection.close();
                            }
                        }));
            }

            @Override
            public void closed() {}
        });
    }

    private static ByteBuf numbered(long number, ByteBuf bytes) {
        return Unpooled.wrappedBuffer(Unpooled.copyLong(number), bytes);
    }

    /** Fails with an IOException, after which the question may or may not have arrived. */
    public Future<ByteBuf> ask(int node, ByteBuf question) {
        assert loop.isCurrent();
        Peer known = peers.get(node);
        Peer peer = known == null ? new Peer(node) : known;
        Future<ByteBuf> answer = peer.ask(++lastNumber, question);
        if (known == null) {
            peers.put(node, peer);
            peer.connect();
        }
        return answer;
    }

    /** One connection, from its dial until it ends. */
    private final class Peer implements PeerConnection.Listener {
        final int node;
        final Map<Long, Promise<ByteBuf>> unanswered = new LinkedHashMap<>();
        final List<ByteBuf> unsent = new ArrayList<>();

        @Nullable
        PeerConnection connection;

        long quietSinceMillis;
        boolean ended;

        Peer(int node) {
            this.node = node;
        }

        void connect() {
            transport
                    .dial(node, purpose, timeoutMillis, this)
                    .onFailure(this::end)
                    .onSuccess(opened -> {
                        connection = opened;
                        unsent.forEach(opened::send);
                        unsent.clear();
                        watch();
                    });
        }

        Future<ByteBuf> ask(long number, ByteBuf question) {
            if (unanswered.isEmpty()) {
                quietSinceMillis = loop.steadyMillis();
            }
            Promise<ByteBuf> answer = Promise.promise();
            unanswered.put(number, answer);
            if (connection == null) {
                unsent.add(numbered(number, question));
            } else {
                connection.send(numbered(number, question));
            }
            return answer.future();
        }

        void watch() {
            long leftMillis =
                    quietSinceMillis + (unanswered.isEmpty() ? MAX_IDLE_MILLIS : timeoutMillis) - loop.steadyMillis();
            if (leftMillis <= 0) {
                end(new IOException("node " + node + " gave no answer in time"));
            } else if (!ended) {
                loop.schedule(Math.min(leftMillis, timeoutMillis), this::watch);
            }
        }

        @Override
        public void received(byte[] frame) {
            quietSinceMillis = loop.steadyMillis();
            ByteBuf bytes = Unpooled.wrappedBuffer(frame);
            Promise<ByteBuf> answer = unanswered.remove(bytes.readLong());
            if (answer != null) {
                answer.complete(bytes);
            }
        }

        @Override
        public void closed() {
            end(new IOException("node " + node + " closed the connection"));
        }

        void end(Throwable why) {
            if (!ended) {
                ended = true;
                peers.remove(node);
                if (connection != null) {
                    connection.close();
                }
                List<Promise<ByteBuf>> failed = List.copyOf(unanswered.values());
                unanswered.clear();
                failed.forEach(answer -> answer.fail(why));
            }
        }
    }
}
