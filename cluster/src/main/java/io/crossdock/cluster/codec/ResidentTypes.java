package io.crossdock.cluster.codec;

import io.crossdock.api.Client;
import io.crossdock.api.admin.ResidentFigures;
import io.crossdock.core.engine.resident.ResidentQueue;
import io.crossdock.core.engine.shard.ResidentCommand;
import io.crossdock.core.engine.write.Op;

/** The commands for resident queues and their answers, with the ids 520 to 539. */
final class ResidentTypes {
    private ResidentTypes() {}

    static void addTo(Types types) {
        types.add(
                520,
                ResidentCommand.Find.class,
                in -> new ResidentCommand.Find(in.get(), in.get(), in.get()),
                ResidentCommand.Find::namespace,
                ResidentCommand.Find::name,
                ResidentCommand.Find::withSubscriptions);
        types.add(
                521,
                ResidentCommand.Create.class,
                in -> new ResidentCommand.Create(in.get(), in.get(), in.get(), in.get()),
                ResidentCommand.Create::namespace,
                ResidentCommand.Create::slot,
                ResidentCommand.Create::owner,
                ResidentCommand.Create::spec);
        types.add(
                522,
                ResidentCommand.Redefine.class,
                in -> new ResidentCommand.Redefine(in.get(), in.get(), in.get(), in.get()),
                ResidentCommand.Redefine::queueId,
                ResidentCommand.Redefine::owner,
                ResidentCommand.Redefine::spec,
                ResidentCommand.Redefine::changes);
        types.add(
                523,
                ResidentCommand.Subscribe.class,
                in -> new ResidentCommand.Subscribe(in.get(), in.get(), in.get()),
                ResidentCommand.Subscribe::queueId,
                ResidentCommand.Subscribe::subscription,
                ResidentCommand.Subscribe::limit);
        types.add(
                524,
                ResidentCommand.Unsubscribe.class,
                in -> new ResidentCommand.Unsubscribe(in.get(), in.get()),
                ResidentCommand.Unsubscribe::queueId,
                ResidentCommand.Unsubscribe::subscriptionId);
        types.add(
                525,
                ResidentCommand.Delete.class,
                in -> new ResidentCommand.Delete(in.get()),
                ResidentCommand.Delete::queueId);
        types.add(
                526,
                ResidentCommand.Search.class,
                in -> new ResidentCommand.Search(in.get(), in.get(), in.get(), in.get()),
                ResidentCommand.Search::namespace,
                ResidentCommand.Search::after,
                ResidentCommand.Search::part,
                ResidentCommand.Search::limit);
        types.add(
                527,
                ResidentCommand.Sample.class,
                in -> new ResidentCommand.Sample(in.get(), in.get(), in.get()),
                ResidentCommand.Sample::namespace,
                ResidentCommand.Sample::message,
                ResidentCommand.Sample::limit);
        types.add(
                528,
                ResidentCommand.Count.class,
                in -> new ResidentCommand.Count(in.get(), in.get()),
                ResidentCommand.Count::namespace,
                ResidentCommand.Count::user);
        types.add(
                529,
                ResidentCommand.Figures.class,
                in -> new ResidentCommand.Figures(in.get()),
                ResidentCommand.Figures::namespace);
        types.add(
                530,
                ResidentCommand.Page.class,
                in -> new ResidentCommand.Page(in.get(), in.get()),
                ResidentCommand.Page::queues,
                ResidentCommand.Page::last);
        types.add(
                531,
                ResidentQueue.class,
                in -> new ResidentQueue(in.get(), in.get(), in.get(), in.get()),
                ResidentQueue::namespace,
                ResidentQueue::id,
                ResidentQueue::owner,
                ResidentQueue::spec);
        types.add(
                532,
                ResidentFigures.class,
                in -> new ResidentFigures(in.get(), in.get(), in.get(), in.get()),
                ResidentFigures::queues,
                ResidentFigures::named,
                ResidentFigures::others,
                ResidentFigures::largestBytes);
        types.add(
                533,
                Op.Match.class,
                in -> new Op.Match(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                Op.Match::message,
                Op.Match::namespace,
                Op.Match::publisher,
                Op.Match::log,
                Op.Match::epoch,
                Op.Match::slots);
        types.add(
                534,
                Client.class,
                in -> new Client(in.get(), in.get(), in.get()),
                Client::protocol,
                Client::id,
                Client::remoteAddress);
        types.addEnum(535, ResidentCommand.Result.class, ResidentCommand.Result::valueOf);
        types.add(
                536,
                ResidentCommand.Begin.class,
                in -> new ResidentCommand.Begin(in.get(), in.get(), in.get(), in.get(), in.get()),
                ResidentCommand.Begin::namespace,
                ResidentCommand.Begin::slot,
                ResidentCommand.Begin::owner,
                ResidentCommand.Begin::spec,
                ResidentCommand.Begin::state);
        types.add(
                537,
                ResidentCommand.Gather.class,
                in -> new ResidentCommand.Gather(in.get(), in.get(), in.get()),
                ResidentCommand.Gather::namespace,
                ResidentCommand.Gather::message,
                ResidentCommand.Gather::publisher);
    }
}
