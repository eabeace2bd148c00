package io.crossdock.core.engine.resident;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;

/** What many resident queues have in common. A shard holds each once, for as long as any queue has it. */
public final class Profile {
    /** The whole of a profile, by which it is found. */
    public record Key(long namespace, String protocol, QueueSpec.Scope scope, Settings settings, String attribute) {}

    public final Key key;

    /** Names it in this replica's checkpoints. */
    final long number;

    int queues;

    Profile(long number, Key key) {
        this.number = number;
        this.key = key;
    }

    static void write(ByteBuf out, Profile profile) {
        Binary.writeNumber(out, profile.number);
        Binary.writeNumber(out, profile.key.namespace());
        Binary.writeText(out, profile.key.protocol());
        Binary.writeText(out, profile.key.scope().name());
        DefinitionChange.writeSettings(out, profile.key.settings());
        Binary.writeText(out, profile.key.attribute());
    }

    static Profile read(ByteBuf in) {
        return new Profile(
                Binary.readNumber(in),
                new Key(
                        Binary.readNumber(in),
                        Binary.readText(in),
                        QueueSpec.Scope.valueOf(Binary.readText(in)),
                        DefinitionChange.readSettings(in),
                        Binary.readText(in)));
    }
}
