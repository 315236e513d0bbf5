## Retractions

retractions = Retiradas
retractions-lead = Interrompa os eventos que um publicador com defeito enviou. O que já foi entregue continua entregue.
retractions-so-far = Até agora
retraction-new = Nova retirada
retraction-new-lead = Pelo horário em que os eventos foram aceitos. Eles são contados primeiro, e você confirma.
retraction-until-hint = Em branco, agora.
retraction-count = Contar os eventos
retraction-estimate =
    { $count ->
        [1] Isto retiraria { $count } evento. Clientes: { $tenants }.
       *[other] Isto retiraria { $count } eventos. Clientes: { $tenants }.
    }
retraction-incomplete = O tempo da contagem acabou, então pode haver mais.
retraction-empty = Nenhum evento se encaixa nisto.
retraction-start = Retirar estes eventos
retraction-question = As entregas pendentes são canceladas, e nenhum reenvio as traz de volta. Não é possível desfazer.
retraction-confirm = Sim, retirar
retraction-stopped = Eventos: { $events } · Entregas canceladas: { $deliveries }
retraction-running = Em andamento
retraction-done = Concluída
no-retractions = Nenhuma retirada
no-retractions-help = O progresso de cada uma aparece aqui.
