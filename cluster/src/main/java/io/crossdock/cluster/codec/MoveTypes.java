package io.crossdock.cluster.codec;

import io.crossdock.core.engine.shard.MoveCommand;
import io.crossdock.core.engine.shard.Parcel;

/** The commands of a move and their answers, with the ids 540 to 548. */
final class MoveTypes {
    private MoveTypes() {}

    static void addTo(Types types) {
        types.add(540, MoveCommand.Barrier.class, in -> new MoveCommand.Barrier());
        types.add(
                541,
                MoveCommand.ReadParcel.class,
                in -> new MoveCommand.ReadParcel(in.get(), in.get(), in.get()),
                MoveCommand.ReadParcel::moveId,
                MoveCommand.ReadParcel::first,
                MoveCommand.ReadParcel::lastRound);
        types.add(
                542,
                MoveCommand.WriteParcel.class,
                in -> new MoveCommand.WriteParcel(in.get(), in.get()),
                MoveCommand.WriteParcel::moveId,
                MoveCommand.WriteParcel::parcel);
        types.add(
                543,
                MoveCommand.AwaitDeadLetters.class,
                in -> new MoveCommand.AwaitDeadLetters(in.get()),
                MoveCommand.AwaitDeadLetters::moveId);
        types.add(544, MoveCommand.Seal.class, in -> new MoveCommand.Seal(in.get()), MoveCommand.Seal::moveId);
        types.add(545, MoveCommand.Clear.class, in -> new MoveCommand.Clear(in.get()), MoveCommand.Clear::moveId);
        types.add(
                546,
                MoveCommand.Depart.class,
                in -> new MoveCommand.Depart(in.get(), in.get(), in.get()),
                MoveCommand.Depart::queueId,
                MoveCommand.Depart::consumerId,
                MoveCommand.Depart::options);
        types.add(
                547,
                MoveCommand.FindEntries.class,
                in -> new MoveCommand.FindEntries(in.get(), in.get()),
                MoveCommand.FindEntries::queueId,
                MoveCommand.FindEntries::ids);
        types.add(
                548,
                Parcel.class,
                in -> new Parcel(in.get(), in.get(), in.get()),
                Parcel::records,
                Parcel::gone,
                Parcel::endsRound);
    }
}
