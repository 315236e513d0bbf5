## Events

events = Eventos
events-lead = O que aconteceu. Abra um evento para ver quais destinos o receberam, e por que os outros não.
event = Evento
event-type = Tipo de evento
find = Buscar
event-not-found = Nenhum evento tem o id <code>{ $id }</code>. Ele nunca foi publicado, ou é mais antigo que o histórico guardado.
no-events = Nenhum evento ainda
no-events-help = Eles aparecem aqui conforme acontecem, mesmo que nenhum destino os queira.
erased = Apagado
outcomes = Para onde foi
outcome = O que aconteceu
nowhere-to-go = Por isso este evento não tinha para onde ir.
not-sent = Não enviado
missed-other-channel = O evento não era de nenhum dos canais do destino.
missed-not-subscribed = O destino não recebia este tipo de evento.
missed-filtered-out = O filtro do destino o deixou de fora.
missed-created-later = O destino ainda não existia.
missed-deleted = O destino já tinha sido excluído.
missed-test-event = Era um teste para outro destino.
missed-not-in-plan = Seu plano não inclui este tipo de evento.
event-data = Dados
event-context = Contexto
event-erased = Os dados deste evento foram apagados.
event-retracted = { $brand } retirou este evento. Ele não é mais enviado e não pode ser reenviado.
event-id = Id do evento
happened = Aconteceu em
scheduled-for = Agendado para
ordering-key = Chave de ordenação
search-events = Busque nos eventos
search-placeholder = Número de pedido, nome ou id
search-match = Encontrado em
search-reached = A busca foi até { $when }.
search-on = Buscar nos mais antigos
search-unreadable =
    { $count ->
        [1] { $count } evento não pôde ser lido e ficou fora da busca.
       *[other] { $count } eventos não puderam ser lidos e ficaram fora da busca.
    }
retracted = Retirado
