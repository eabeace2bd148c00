package io.crossdock.cluster.link;

import io.crossdock.cluster.codec.CommandTypes;
import io.crossdock.cluster.codec.ReportTypes;
import io.crossdock.cluster.codec.Types;
import io.crossdock.cluster.link.Packet.Answer;
import io.crossdock.cluster.link.Packet.Ask;
import io.crossdock.cluster.link.Packet.Call;
import io.crossdock.cluster.link.Packet.CallService;
import io.crossdock.cluster.link.Packet.CatchUp;
import io.crossdock.cluster.link.Packet.Deliver;
import io.crossdock.cluster.link.Packet.Ended;
import io.crossdock.cluster.link.Packet.FindHolder;
import io.crossdock.cluster.link.Packet.Followed;
import io.crossdock.cluster.link.Packet.HeldLocks;
import io.crossdock.cluster.link.Packet.Interest;
import io.crossdock.cluster.link.Packet.Interests;
import io.crossdock.cluster.link.Packet.Leads;
import io.crossdock.cluster.link.Packet.Live;
import io.crossdock.cluster.link.Packet.Lock;
import io.crossdock.cluster.link.Packet.LockRequest;
import io.crossdock.cluster.link.Packet.LockResult;
import io.crossdock.cluster.link.Packet.News;
import io.crossdock.cluster.link.Packet.Perform;
import io.crossdock.cluster.link.Packet.Query;
import io.crossdock.cluster.link.Packet.Reach;
import io.crossdock.cluster.link.Packet.Resigned;
import io.crossdock.cluster.link.Packet.Return;
import io.crossdock.cluster.link.Packet.Starved;
import io.crossdock.cluster.link.Packet.Withdraw;
import io.crossdock.core.engine.disk.Pressure.Reasons;

/** All that travels on a channel. The packets themselves have the ids 20 to 99. */
public final class PacketTypes {
    public static final Types ALL = all();

    private PacketTypes() {}

    private static Types all() {
        Types types = new Types();
        packets(types);
        CommandTypes.addTo(types);
        ReportTypes.addTo(types);
        return types;
    }

    private static void packets(Types types) {
        types.add(
                20,
                Answer.class,
                in -> new Answer(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                Answer::shard,
                Answer::epoch,
                Answer::loop,
                Answer::sequence,
                Answer::value,
                Answer::refusal);
        types.add(
                21,
                Ask.class,
                in -> new Ask(in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                Ask::shard,
                Ask::epoch,
                Ask::loop,
                Ask::sequence,
                Ask::answered,
                Ask::version,
                Ask::command);
        types.add(22, Call.class, in -> new Call(in.get(), in.get(), in.get()), Call::id, Call::version, Call::errand);
        types.add(23, CatchUp.class, in -> new CatchUp(in.get()), CatchUp::retained);
        types.add(
                24,
                Deliver.class,
                in -> new Deliver(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                Deliver::shard,
                Deliver::epoch,
                Deliver::loop,
                Deliver::consumerId,
                Deliver::handover,
                Deliver::message);
        types.add(
                25,
                Ended.class,
                in -> new Ended(in.get(), in.get(), in.get(), in.get(), in.get()),
                Ended::shard,
                Ended::epoch,
                Ended::loop,
                Ended::consumerId,
                Ended::why);
        types.add(26, FindHolder.class, in -> new FindHolder(in.get(), in.get()), FindHolder::shard, FindHolder::name);
        types.add(27, Followed.class, in -> new Followed(in.get(), in.get()), Followed::shard, Followed::epoch);
        types.add(
                28,
                HeldLocks.class,
                in -> new HeldLocks(in.get(), in.get(), in.get(), in.get()),
                HeldLocks::shard,
                HeldLocks::epoch,
                HeldLocks::version,
                HeldLocks::held);
        types.add(
                29,
                Interest.class,
                in -> new Interest(in.get(), in.get(), in.get()),
                Interest::filter,
                Interest::selector,
                Interest::namespace);
        types.add(30, Interests.class, in -> new Interests(in.get(), in.get()), Interests::removed, Interests::added);
        types.add(31, Leads.class, in -> new Leads(in.get(), in.get()), Leads::shard, Leads::epoch);
        types.add(
                32,
                Live.class,
                in -> new Live(in.get(), in.get(), in.get()),
                Live::loop,
                Live::message,
                Live::namespace);
        types.add(
                33,
                LockRequest.class,
                in -> new LockRequest(in.get(), in.get(), in.get()),
                LockRequest::shard,
                LockRequest::epoch,
                LockRequest::lock);
        types.add(
                34,
                LockResult.class,
                in -> new LockResult(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                LockResult::shard,
                LockResult::epoch,
                LockResult::version,
                LockResult::id,
                LockResult::refusal,
                LockResult::displaced);
        types.add(
                35,
                News.class,
                in -> new News(in.get(), in.get(), in.get()),
                News::facts,
                News::pressure,
                News::diskUse);
        types.add(
                36,
                Perform.class,
                in -> new Perform(in.get(), in.get(), in.get()),
                Perform::shard,
                Perform::duty,
                Perform::namespace);
        types.add(37, Query.class, in -> new Query(in.get(), in.get()), Query::query, Query::namespace);
        types.add(38, Reach.class, in -> new Reach());
        types.add(549, Packet.AwaitGates.class, in -> new Packet.AwaitGates());
        types.add(
                39,
                Return.class,
                in -> new Return(in.get(), in.get(), in.get()),
                Return::id,
                Return::value,
                Return::refusal);
        types.add(
                40,
                Starved.class,
                in -> new Starved(in.get(), in.get(), in.get(), in.get(), in.get()),
                Starved::shard,
                Starved::epoch,
                Starved::loop,
                Starved::consumerId,
                Starved::sizeBytes);
        types.add(
                41,
                Withdraw.class,
                in -> new Withdraw(in.get(), in.get(), in.get()),
                Withdraw::shard,
                Withdraw::epoch,
                Withdraw::id);
        types.add(42, Reasons.class, in -> new Reasons(in.get(), in.get()), Reasons::holdsAll, Reasons::fullQueues);
        types.add(60, Resigned.class, in -> new Resigned(in.get(), in.get()), Resigned::shard, Resigned::epoch);
        types.add(
                61,
                CallService.class,
                in -> new CallService(in.get(), in.get(), in.get(), in.get()),
                CallService::shard,
                CallService::adapter,
                CallService::request,
                CallService::namespace);
        types.add(
                62,
                Lock.class,
                in -> new Lock(in.get(), in.get(), in.get(), in.get()),
                Lock::id,
                Lock::name,
                Lock::user,
                Lock::takesOver);
    }
}
