## Events

events = Eventos
events-lead = O que aconteceu. Abra um evento para ver quais destinos o receberam, e por que os outros não.
event = Evento
event-id = Id do evento
event-type = Tipo de evento
find-event = Encontre um evento pelo id
find = Buscar
event-not-found = Nenhum evento tem o id <code>{ $id }</code>. Ele nunca foi publicado, ou é mais antigo que o histórico guardado.
no-events = Nenhum evento ainda
no-events-help = Eles aparecem aqui conforme acontecem, mesmo que nenhum destino os queira.
erased = Apagado
outcomes = Para onde foi
outcome = O que aconteceu
nowhere-to-go = Por isso este evento não tinha para onde ir.
not-sent = Não enviado
missed-not-subscribed = O destino não recebia este tipo de evento.
missed-filtered-out = O filtro do destino o deixou de fora.
missed-created-later = O destino ainda não existia.
missed-deleted = O destino já tinha sido excluído.
missed-test-event = Era um teste para outro destino.
event-data = Dados
event-context = Contexto
event-erased = Os dados deste evento foram apagados.
happened = Aconteceu em
scheduled-for = Agendado para
ordering-key = Chave de ordenação
