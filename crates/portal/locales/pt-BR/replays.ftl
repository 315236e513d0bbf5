## Replays

replay-title = Enviar eventos de novo
replay-lead = Para depois de uma queda. Eles saem com as configurações de hoje, no ritmo do seu sistema.
replay-which = Quais eventos
only-failed = Eventos que falharam
only-failed-hint = Os que esgotaram as tentativas.
only-missing = Eventos nunca enviados para cá
only-missing-hint = Os que combinam com este destino hoje, mas não combinavam na época.
only-all = Todos os eventos
only-all-hint = Inclusive os já entregues, então o seu sistema verá repetidos.
replay-start = Iniciar o reenvio
replays = Reenvios recentes
replay-running = Em andamento
replay-done = Concluído
replay-canceled = Cancelado
replay-cancel = Cancelar o reenvio
replay-waits = Ele só avança enquanto o destino aceita entregas.
progress = Progresso
replayed =
    { $count ->
        [1] { $count } entrega reenfileirada
       *[other] { $count } entregas reenfileiradas
    }
no-replays = Nenhum reenvio em lote ainda
no-replays-help = O progresso de cada um aparece aqui.
