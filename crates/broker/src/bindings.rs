//! Which messages reach an intake queue.

use lapin::options::{ExchangeDeclareOptions, QueueBindOptions};
use lapin::types::FieldTable;
use lapin::{Channel, ExchangeKind};
use pombo_core::source::{Binding, SourceSettings};

use crate::topology::{Queue, Topology};
use crate::{Result, in_time};

impl Queue {
    async fn bind(&self, channel: &Channel, Binding { exchange, routing_key, .. }: &Binding) -> Result<()> {
        let exchange = exchange.as_str().into();
        let routing_key = routing_key.as_str().into();
        let options = QueueBindOptions::default();
        in_time(channel.queue_bind(self.name.clone(), exchange, routing_key, options, FieldTable::default()))
            .await
    }

    /// Removes a binding. Succeeds also if there is no such binding.
    pub async fn unbind(
        &self,
        channel: &Channel,
        Binding { exchange, routing_key, .. }: &Binding,
    ) -> Result<()> {
        let exchange = exchange.as_str().into();
        let routing_key = routing_key.as_str().into();
        in_time(channel.queue_unbind(self.name.clone(), exchange, routing_key, FieldTable::default())).await
    }
}

impl Topology {
    /// The bindings that the settings name for a source, or for Pombo's own exchange.
    pub(crate) fn bindings(&self, source: Option<&SourceSettings>) -> Vec<Binding> {
        match source {
            Some(source) => source.each_binding().collect(),
            None => vec![Binding {
                source: String::new(),
                exchange: self.exchange(),
                routing_key: "#".to_owned(),
            }],
        }
    }

    /// A source's exchange is someone else's to declare, so this fails until that exchange exists.
    pub(crate) async fn declare_intake(
        &self,
        channel: &Channel,
        source: Option<&SourceSettings>,
        retired: &[Binding],
    ) -> Result<()> {
        let name = source.map(|source| source.name.as_str());
        let queue = self.intake(name);
        queue.declare(channel).await?;
        if source.is_none() {
            let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
            in_time(channel.exchange_declare(
                self.exchange().into(),
                ExchangeKind::Topic,
                durable,
                FieldTable::default(),
            ))
            .await?;
        }
        // The new bindings come first, so that a routing key in both the new and the retired ones is never unbound.
        for binding in self.bindings(source).iter().filter(|binding| !retired.contains(binding)) {
            queue.bind(channel, binding).await?;
        }
        for binding in retired.iter().filter(|binding| Some(binding.source.as_str()) == name) {
            queue.unbind(channel, binding).await?;
        }
        Ok(())
    }
}
