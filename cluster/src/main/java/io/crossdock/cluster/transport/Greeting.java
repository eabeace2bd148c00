package io.crossdock.cluster.transport;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.codec.Types;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The first frame from each end of a connection. Its layout only ever grows, so any release can refuse any later one.
 *
 * @param refusal why the node that was called refuses the caller
 */
public record Greeting(
        Hello hello, LinkVersions versions, @Nullable Refusal refusal) {
    public static final Codec CODEC = Codec.of(new Types()
            .add(
                    20,
                    Greeting.class,
                    in -> new Greeting(in.get(), in.get(), in.get()),
                    Greeting::hello,
                    Greeting::versions,
                    Greeting::refusal)
            .add(
                    21,
                    Hello.class,
                    in -> new Hello(
                            in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                    Hello::clusterName,
                    Hello::clusterId,
                    Hello::node,
                    Hello::address,
                    Hello::oldestFormat,
                    Hello::newestFormat,
                    Hello::seed,
                    Hello::wanted,
                    Hello::purpose)
            .add(22, Endpoint.class, in -> new Endpoint(in.get(), in.get()), Endpoint::host, Endpoint::port)
            .add(
                    23,
                    LinkVersions.class,
                    in -> new LinkVersions(in.get(), in.get()),
                    LinkVersions::oldest,
                    LinkVersions::newest));

    static final int MAX_BYTES = 4_096;
    static final String NO_NODE = "the other end is no Crossdock node, or only one of the two has cluster.certificates";

    /** How every greeting in version 1 of the link began. */
    private static final byte FIRST_VERSION = 'R';

    /** What came is no greeting of this release or a later one. */
    static final class Stranger extends IOException {
        private static final long serialVersionUID = 1;

        Stranger(String why) {
            super(why);
        }
    }

    ByteBuf encode() {
        return Unpooled.wrappedBuffer(CODEC.encode(this));
    }

    static Greeting decode(byte[] frame) throws IOException {
        if (frame.length > 0 && frame[0] == FIRST_VERSION) {
            throw new Stranger("it runs an earlier release, which speaks version 1 of the link. "
                    + "Stop every node of the cluster, upgrade them all, and then start them.");
        }
        try {
            return CODEC.decode(frame, Greeting.class);
        } catch (RuntimeException malformed) {
            throw new Stranger(NO_NODE);
        }
    }
}
